"""Saving results to a run, if there is one and this role may."""

from collections.abc import Callable
from typing import Any

from indexer.names import DEFAULT, checked_name
from indexer.progress import say


class Run:
    def __init__(self, name: str | None) -> None:
        self._name = name if name is None else checked_name(name, "run")

    def save(self, through: Callable[..., bool], *arguments: Any, **options: Any) -> None:
        """`through` is one of the index's `save_` methods. After a refusal, nothing more is tried."""
        if self._name is not None and not through(self._name, *arguments, **options):
            if self._name != DEFAULT:
                say(f"This role can only read, so nothing is saved to the run {self._name!r}.")
            self._name = None
