"""`python -m softcomp` is the `softcomp` command."""

from softcomp.cli.main import main

raise SystemExit(main())
