"""The project's own error."""


class SeqkernError(ValueError):
    """Something that the user can mend. The message names the cause; commands show it with no traceback."""
