"""Cells behave as they do in ipykernel, and pictures are the same however they are drawn."""

import base64
import io
import json
import re
from contextlib import closing

import nbformat
import numpy as np
from matplotlib.image import imread
from nbformat.v4 import new_code_cell, new_notebook
from support import answer, assignment_of, locked, make_course

from regression_course.grading import model_answers
from regression_course.grading.pool import Pool
from regression_course.nbgrader_ext import plain_kernel

CELLS = [
    "import sys, warnings\nimport numpy as np, pandas as pd, matplotlib.pyplot as plt",
    "x = 3\nx + 1",
    "x + 2;",
    "_ * 2",
    "print('a', end='')\nprint('b')\ndisplay(x)\nprint('c')\n'last'",
    "print('trouble', file=sys.stderr)",
    "if x:\n    x",
    "np.arange(3.0), {'b': 1, 'a': [None]}",
    "pd.DataFrame({'a': [1.5, 2]})",
    "from IPython.display import clear_output\nprint('gone')\nclear_output()\nprint('here')",
    "%matplotlib inline\nplt.plot([1, 2], [3, 5])\nplt.xlabel('$x^2$');",
    "plt.hist([1, 2, 2])\nplt.show()\nprint('after')\nplt.get_fignums()",
    "%config InlineBackend.figure_format = 'retina'\nplt.scatter([1], [2]);",
    "%%capture held\nprint('quiet')",
    "held.stdout",
    "%precision 2\n1 / 3",
    "%%writefile note.py\nvalue = 7",
    "import note\nnote.value",
    "%run note.py\nvalue",
    "def f():\n    return 1 / 0\nprint('before')\nf()\nprint('never')",
    "undefined",
    "import asyncio\nawait asyncio.sleep(0, 'awaited')",
    "import inspect\ninspect.getsource(f), __name__",
    "import pickle\npickle.loads(pickle.dumps(f)) is f",
    "  indented = 1\n  indented",
]


def pixels(text):
    return imread(io.BytesIO(base64.b64decode(text)))


def essence(output):
    if output["output_type"] == "error":
        return output["ename"], output["evalue"]
    if output["output_type"] == "stream":
        return output["name"], output["text"]
    data = output["data"]
    image = pixels(data["image/png"]).tobytes() if "image/png" in data else None
    return (
        output["output_type"],
        sorted(data),
        re.sub("0x\\w+", "", data["text/plain"]),
        hash(image),
    )


def outputs_of(graded):
    return [cell["outputs"] for cell in json.loads(graded["lab"].file)["cells"]]


def test_outputs_equal_a_real_kernels(tmp_path):
    cells = [locked("setup", CELLS[0]), *(answer(f"c{i}", s) for i, s in enumerate(CELLS[1:]))]
    assignment = assignment_of(make_course(tmp_path / "course", cells, build=False))
    with closing(Pool(assignment)) as pool:
        ours = outputs_of(pool.grade(model_answers.solved(assignment)))
    real = new_notebook(cells=[new_code_cell(source) for source in CELLS])
    plain_kernel.execute(real, tmp_path, 120)
    for cell, outputs in zip(real.cells, ours, strict=True):
        merged = []
        for output in cell.outputs:  # a kernel cuts a stream wherever it happens to flush
            if merged and "name" in output and merged[-1].get("name") == output.name:
                merged[-1] = nbformat.from_dict(output | {"text": merged[-1].text + output.text})
            else:
                merged.append(output)
        assert list(map(essence, outputs)) == list(map(essence, merged)), cell.source


def test_an_opening_that_remembers_its_folder_runs_for_each_student(tmp_path):
    cells = [
        locked("setup", "import os\nhere = os.getcwd()"),
        answer("a", "open(f'{here}/x', 'w');"),
    ]
    assignment = assignment_of(make_course(tmp_path, cells, build=False))
    with closing(Pool(assignment)) as pool:
        assert outputs_of(pool.grade(model_answers.solved(assignment))) == [[], []]


def test_a_shared_picture_shows_each_students_own_data(tmp_path):
    tagged = locked("tagged", "plt.plot(ys);")
    tagged.metadata["tags"] = ["picture"]
    cells = [locked("setup", CELLS[0]), answer("ys", "ys = [1, 2]"), tagged]
    assignment = assignment_of(make_course(tmp_path, [*cells, locked("plain", "plt.plot(ys);")]))
    poison = "ys = [0.3, 2.0]\nplt.plot = lambda *_: plt.title('mine')"
    answers = [poison, "ys = [0.1 + 0.2, 2.0]", "ys = [2.0, 0.3]"]
    with closing(Pool(assignment)) as pool:
        jobs = (model_answers.solved(assignment, changes={"ys": source}) for source in answers)
        drawn = [
            [pixels(cell[0]["data"]["image/png"]) for cell in outputs_of(pool.grade(job))[2:]]
            for job in jobs
        ]
        assert len(list(pool.root.glob("picture_cache/*.begun"))) == 2
    assert np.array_equal(*drawn[1]) and np.array_equal(*drawn[2])
    assert not np.array_equal(drawn[1][0], drawn[2][0])
