"""The `softcomp` command."""
