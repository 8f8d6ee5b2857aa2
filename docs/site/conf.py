"""Sphinx's settings for `softcomp site`."""

import re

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
    latex = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{split}", node.astext())
    if isinstance(node, nodes.math):
        translator.body.append(convert(latex))
    else:
        latex, *tag = re.split(r"\\tag\{(.*?)\}", latex)
        number = f"<span>({translator.encode(tag[0])})</span>" if tag else ""
        equation = convert(latex + "".join(tag[1:]), display="block")
        translator.body.append(f'<div class="equation">{equation}{number}</div>')
    raise nodes.SkipNode


def keep_plain(
    app: Sphinx, what: str, name: str, obj: object, options: object, lines: list
) -> None:
    """Docstrings are plain text with equations, whose bars and stars are not markup."""
    for number, line in enumerate(lines):
        parts = re.split(r"(`[^`]*`)", line)
        parts[::2] = [re.sub(r"([|*_])", r"\\\1", part) for part in parts[::2]]
        lines[number] = "".join(parts)


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("autodoc-process-docstring", keep_plain)
