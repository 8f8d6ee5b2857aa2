#!/bin/sh
# Installs what the project needs on first use, then hands over to the `softcomp` command.
for python in ${PYTHON:+"$PYTHON"} python3 python python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" "$(dirname -- "$0")/bootstrap.py" "$@"
    fi
done
echo "softcomp needs Python 3.11 or later. Install it, or name it in PYTHON." >&2
exit 1
