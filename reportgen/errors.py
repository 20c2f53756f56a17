"""The errors that users are meant to read."""


class InputError(ValueError):
    """A command, config or table that cannot be used. The message gives the place and remedy."""
