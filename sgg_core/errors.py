"""The one exception that both interfaces show as a plain message."""


class InputError(ValueError):
    """Something the user can mend. The message names the file or option, and the cause."""
