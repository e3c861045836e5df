"""Run a source notebook in a plain kernel, solved or untouched."""

import os
import re
from functools import cache
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

SOURCE = Path(__file__).parents[2] / "source"
SOLUTION = re.compile(r"### BEGIN SOLUTION.*### END SOLUTION", re.DOTALL)


class Run:
    """An executed notebook. `run["cell-id"]` is what that cell printed."""

    def __init__(self, notebook):
        self.cells = {cell.id: cell for cell in notebook.cells if cell.cell_type == "code"}

    def __getitem__(self, cell_id):
        return self.stream(cell_id, "stdout")

    def stream(self, cell_id, name):
        return "".join(out.text for out in self.cells[cell_id].outputs if out.get("name") == name)

    def graded(self):
        """(cell id, points) of the inline checks, worth 0, and of the hidden tests."""
        flags = {key: cell.metadata.get("nbgrader", {}) for key, cell in self.cells.items()}
        return [(key, flag["points"]) for key, flag in flags.items() if flag.get("grade")]

    def score(self, cell_id):
        return float(self.cells[cell_id].outputs[-1].data["text/plain"])

    def pictures(self, cell_id):
        return sum("image/png" in out.get("data", {}) for out in self.cells[cell_id].outputs)


@pytest.fixture(scope="session")
def run_notebook():
    @cache
    def run(assignment, solved=True):
        (path,) = (SOURCE / assignment).glob("*.ipynb")
        notebook = nbformat.read(path, 4)
        if not solved:
            for cell in notebook.cells:
                cell.source = SOLUTION.sub("", cell.source)
        client = NotebookClient(notebook, resources={"metadata": {"path": str(path.parent)}})
        environment = os.environ | {"NBGRADER_EXECUTION": "test"}
        environment.pop("MPLBACKEND", None)
        return Run(client.execute(env=environment))

    return run
