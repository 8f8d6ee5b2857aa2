"""The checkers of the coding exercises, one module a chapter."""
