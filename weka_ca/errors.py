"""Exceptions that reach the command line, which imports this module before any large library."""


class InputError(ValueError):
    """An error in the user's data, options or installation. Its message is one line that names the cause."""


class RepeatedInterrupt(KeyboardInterrupt):
    """A second Ctrl-C, after which nothing more is written."""
