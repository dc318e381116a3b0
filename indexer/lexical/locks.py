"""Loads of KBs and of vectors take turns with each other, and with the builds in sql/views/nearest.sql."""

from contextlib import AbstractContextManager

from indexer.progress import say
from indexer.stores.postgres import Connection, locked


def loading(db: Connection) -> AbstractContextManager[None]:
    return locked(db, "lexical", on_wait=lambda: say("Waiting for another load of a KB or of vectors."))
