"""The one exception that both interfaces show as a plain message, and how it names what the user is to set."""

from collections.abc import Mapping
from contextvars import ContextVar

# The app's field for each option of the commands. It is unset outside the app.
FIELDS: ContextVar[Mapping[str, str]] = ContextVar("FIELDS")


class InputError(ValueError):
    """Something the user can mend. The message names the file or option, and the cause.

    >>> from sgg_core import Setting
    >>> Setting.of("prior", tau=9)
    Traceback (most recent call last):
    sgg_core.errors.InputError: tau must be a number from 0 to 1.5, not 9.
    """


def option(name: str, value: str = "") -> str:
    """An option of the commands or, in the app, the field that stands for it.

    >>> option("boxes", "yxyx")
    '--boxes yxyx'
    """
    if field := FIELDS.get({}).get(name):
        return f"“{value}” under {field}" if value else field
    return f"--{name} {value}".strip()
