"""Sphinx's settings for `softcomp site`."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

project = html_title = "softcomp"
extensions = ["myst_nb", "sphinx.ext.autodoc"]
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["lessons.css"]
html_copy_source = html_show_copyright = False
html_math_renderer = "mathml"


def write_mathml(translator: HTML5Translator, node: nodes.Element) -> None:
    """MathML needs no script, so the site loads nothing from elsewhere and works offline."""
    latex = node.astext().replace(r"\arg", r"\operatorname{arg}\,")  # which the converter lacks
    if isinstance(node, nodes.math):
        translator.body.append(convert(latex))
    else:
        latex, *tag = re.split(r"\\tag\{(.*?)\}", latex)
        number = f"<span>({translator.encode(tag[0])})</span>" if tag else ""
        equation = convert(latex + "".join(tag[1:]), display="block")
        translator.body.append(f'<div class="equation">{equation}{number}</div>')
    raise nodes.SkipNode


def keep_plain(app: Sphinx, *described: Any) -> None:
    """Docstrings are plain text: bars and stars are not markup, and a list keeps its lines."""
    lines = described[-1]
    parts = re.split(r"(`[^`]*`)", "\n".join(lines))
    parts[::2] = [re.sub(r"([|*_])", r"\\\1", part) for part in parts[::2]]
    text = re.sub(r"(?m)^(.+)\n---+$", r"\1:", "".join(parts))
    paragraphs = [
        re.sub(r"(?m)^", "| ", paragraph.strip("\n"))
        if re.search(r"(?m)^( |[\w\\, ]+ ?:)", paragraph) and "\n" in paragraph.strip()
        else paragraph
        for paragraph in text.split("\n\n")
    ]
    lines[:] = [*"\n\n".join(paragraphs).splitlines(), ""]


def skip_borrowed(app: Sphinx, what: str, name: str, member: object, *_: object) -> bool | None:
    """Methods that come from scikit-learn or Python are documented there."""
    home = getattr(member, "__module__", None) or ""
    return True if callable(member) and not home.startswith("softcomp") else None


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("autodoc-process-docstring", keep_plain)
    app.connect("autodoc-skip-member", skip_borrowed)
