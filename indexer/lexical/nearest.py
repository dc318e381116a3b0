"""Nearest words, phrases and candidates. The search is in sql/views/nearest.sql, where analysts call it too."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any, Literal

from psycopg.errors import Diagnostic, InvalidParameterValue
from psycopg.rows import dict_row

from indexer.errors import InputError
from indexer.formats.records import storable
from indexer.lexical.locks import loading
from indexer.lexical.vectors import VectorSet, folded
from indexer.progress import say
from indexer.stores.postgres import Connection
from indexer.text.phrases import checked_scenario

MAX_NEIGHBOURS = 1_000_000


def nearest_words(db: Connection, vector_set: VectorSet, word: str, k: int) -> list[tuple[str, float]]:
    """The k other words nearest to this one, each with its cosine. None if it has no vector."""
    return [(row["neighbour"], row["similarity"]) for row in nearest(db, "words", vector_set, folded(word), k)]


def nearest(
    db: Connection, kind: Literal["words", "phrases", "candidates"], vector_set: VectorSet, text: str, k: int
) -> list[dict[str, Any]]:
    """The rows of the SQL function for that kind, whose index is built if need be."""
    if not 1 <= k <= MAX_NEIGHBOURS:
        raise InputError(f"The number of neighbours must lie between 1 and {MAX_NEIGHBOURS:,}.")
    arguments = [storable(checked_scenario(text)), k, vector_set.name]
    with _building(db), db.cursor(row_factory=dict_row) as cursor:
        return cursor.execute(f"SELECT * FROM nearest_{kind}(%s, %s, %s)", arguments).fetchall()


def build_indexes(db: Connection) -> None:
    """Build the indexes that each set lacks, so that roles and transactions that only read have them too.

    Each is a transaction of its own, and the quick ones come first, so an interruption loses the least.
    """
    with loading(db), _building(db):
        names = db.execute("SELECT name FROM vector_set ORDER BY words, name").fetchall()
        for kind, (name,) in product(("word", "candidate"), names):
            db.execute("SELECT ensure_hnsw(%s, chosen_vectors(%s))", [kind, name])


@contextmanager
def _building(db: Connection) -> Iterator[None]:
    """Pass on the server's news of a build, and have it give up if this process dies: loads wait for it."""

    def tell(notice: Diagnostic) -> None:
        if "ensure_hnsw" in (notice.context or "").partition("\n")[0]:
            say(str(notice.message_primary))

    with suppress(InvalidParameterValue), db.transaction():  # A server on Windows cannot check.
        db.execute("SET client_connection_check_interval = '1s'")
    db.add_notice_handler(tell)
    try:
        yield
    finally:
        db.remove_notice_handler(tell)
