"""The `softcomp` command."""

import sys

# jsonschema, which nbformat imports, loads this optional parser of addresses wherever it finds it.
# That takes over a second in every process, and no notebook's schema has a use for it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
