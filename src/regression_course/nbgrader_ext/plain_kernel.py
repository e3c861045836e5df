"""Run a notebook as a student's Jupyter would, and score it as stock nbgrader would."""

from pathlib import Path

from nbclient import NotebookClient
from nbformat import NotebookNode
from nbgrader import utils


def execute(notebook: NotebookNode, folder: Path, seconds: float) -> None:
    NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=int(seconds),
        allow_errors=True,
        resources={"metadata": {"path": str(folder)}},
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
    ).execute()


def full_marks(cell: NotebookNode) -> bool:
    try:
        score, points = utils.determine_grade(cell)
    except ValueError:  # more than the cell's points
        return False
    return score == points and not utils.has_failed(cell)
