"""The example in docs/authoring.md, followed to the letter."""

import nbformat
from authoring.manual import follow
from course.notebooks import errors, is_check, run_in_kernel, text
from support import ROOT

from regression_course.files import write_files
from regression_course.template import template_files


def test_from_nothing_to_an_inline_check_that_names_a_mistake(tmp_path):
    write_files(tmp_path, template_files())
    _, checked, demonstrated, _ = follow((ROOT / "docs/authoring.md").read_text(), tmp_path)
    assert "mistakes are named (1 of 1)" in checked and "✓ exactly when" in checked
    assert "to_celsius: degrees not rescaled" in demonstrated

    packed = nbformat.read(tmp_path / "dist/07-temperatures/temperatures.ipynb", 4)
    function, value = (cell for cell in packed.cells if "START CODE HERE" in cell.source)
    function.source, value.source = "def to_celsius(f): return f / 1.8 - 32", "same = -40"
    (tmp_path / "empty").mkdir()
    run_in_kernel(packed, tmp_path / "empty")
    wrong, right = map(text, filter(is_check, packed.cells))
    assert wrong.startswith("✗") and "Mistake: subtracted too late" in wrong
    assert right.startswith("✓") and errors(packed) == []

    folder = tmp_path / "source/07-temperatures"
    source = run_in_kernel(nbformat.read(folder / "temperatures.ipynb", 4), folder)
    scores = [cell.outputs[-1].data["text/plain"] for cell in filter(is_check, source.cells)]
    assert scores == ["2.0", "1.0"]
