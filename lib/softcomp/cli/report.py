"""The HTML report of a run on a user's file: one page, with no code and no script."""

import nbformat
from nbconvert import HTMLExporter

from softcomp.core.stage import Stage

_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body {{ font: 16px/1.55 system-ui, sans-serif; color: #222; max-width: 58em; margin: 2em auto;
  padding: 0 1em; }}
h2 {{ margin-top: 1.8em; border-bottom: 1px solid #ddd; }}
img {{ max-width: 100%; height: auto; }}
table {{ border-collapse: collapse; font-size: 0.9em; margin-top: 1em; }}
th, td {{ padding: 0.25em 0.8em; border-bottom: 1px solid #ddd; }}
pre {{ background: #f6f6f6; padding: 0.7em; }}
pre, .output_html {{ overflow-x: auto; }}
.anchor-link {{ display: none; }}
</style></head><body>
{body}
</body></html>
"""


def write_report(executed: str, title: str) -> None:
    """Cells tagged "how-to" tell the reader of the notebook how to run it, and are left out."""
    notebook = nbformat.reads(executed, as_version=4)
    notebook.cells = [c for c in notebook.cells if "how-to" not in c.metadata.get("tags", ())]
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    page = _PAGE.format(title=title, body=exporter.from_notebook_node(notebook)[0])
    stage = Stage.current()
    assert stage, "a worker always has one"
    name, record = f"{stage.number}_report.html", stage.read_record()
    (stage.folder / name).write_bytes(page.encode())
    record["files"][name] = {"kind": "report"}
    stage.write_record(record)
