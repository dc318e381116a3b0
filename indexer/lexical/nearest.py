"""Nearest words by cosine. The search and its indexes are in sql/views/nearest.sql, where analysts call them too."""

from indexer.errors import InputError
from indexer.formats.records import storable
from indexer.lexical.vectors import VectorSet, folded, loading
from indexer.progress import say
from indexer.stores.postgres import Connection

MAX_NEIGHBOURS = 1_000_000


def nearest_words(db: Connection, vector_set: VectorSet, word: str, k: int) -> list[tuple[str, float]]:
    """The k other words nearest to this one, each with its cosine. None if it has no vector."""
    if not 1 <= k <= MAX_NEIGHBOURS:
        raise InputError(f"The number of neighbours must lie between 1 and {MAX_NEIGHBOURS:,}.")
    query = "SELECT neighbour, similarity FROM nearest_words(%s, %s, %s)"
    return db.execute(query, [folded(storable(word)), k, vector_set.name]).fetchall()


def build_indexes(db: Connection) -> None:
    """Build the indexes that each set lacks, so that roles and transactions that only read have them too."""
    with loading(db):
        for (name,) in db.execute("SELECT name FROM vector_set ORDER BY name").fetchall():
            say(f"Making sure of the nearest-neighbour indexes of the vectors {name!r}.")
            for kind in ("word", "candidate"):
                db.execute("SELECT ensure_hnsw(%s, chosen_vectors(%s))", [kind, name])
