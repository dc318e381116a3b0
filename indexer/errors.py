"""The errors that users see. Each message names the cause and the repair."""


class LiteralityError(Exception):
    """Anything that the user can put right."""


class InputError(LiteralityError):
    """A phrase, a file, a name or an option cannot be used as given."""


class StoreError(LiteralityError):
    """A server cannot be installed, started, reached or trusted."""
