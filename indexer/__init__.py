"""Text, file formats, ingest, the two stores and the local servers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.index import Index

__all__ = ["Index"]


def __getattr__(name: str) -> Any:
    # An ingest's child processes import the tokeniser alone, and should not wait for both stores' clients.
    if name != "Index":
        raise AttributeError(name)
    from indexer.index import Index

    return Index
