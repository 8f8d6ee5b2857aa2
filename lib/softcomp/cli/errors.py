"""The errors that the command reports in one line."""


class RefusedError(Exception):
    """Something that the user asked for cannot be done, and nothing was changed."""
