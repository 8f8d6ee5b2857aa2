"""Taking the solutions out of a notebook. They stand between nbgrader's markers."""

import re

import nbformat
from nbformat import NotebookNode

from softcomp.cli.errors import RefusedError
from softcomp.cli.lessons import Lesson

_SOLUTION = re.compile(r"^([ \t]*).*BEGIN SOLUTION(?s:.*?)END SOLUTION.*$", re.MULTILINE)
_STUBS = {
    "code": r"\1raise NotImplementedError  # your code here",
    "markdown": "*Your answer here.*",
}


def without_solutions(lesson: Lesson) -> NotebookNode:
    """The notebook with stubs for solutions, and without the outputs of cells that used them."""
    notebook = nbformat.reads(lesson.content.decode(), as_version=4)
    for cell in notebook.cells:
        cell.source, removed = _SOLUTION.subn(_STUBS.get(cell.cell_type, ""), cell.source)
        if re.search("(BEGIN|END) SOLUTION", cell.source):
            raise RefusedError(f"{lesson.name}: a solution marker has no partner in its cell.")
        if cell.cell_type == "code" and (removed or "book.check(" in cell.source):
            cell.outputs = []
    return notebook
