"""The errors that users see. Each message names the cause and the repair."""

from typing import Any


class LiteralityError(Exception):
    """Anything that the user can put right."""


class InputError(LiteralityError):
    """A phrase, a file, a name or an option cannot be used as given."""


class StoreError(LiteralityError):
    """A server cannot be installed, started, reached or trusted."""


class PartialLoadError(InputError):
    """Some files could not be loaded. The others were, as `summary` tells."""

    def __init__(self, failures: list[str], summary: Any) -> None:
        super().__init__("\n".join(failures))
        self.summary = summary
