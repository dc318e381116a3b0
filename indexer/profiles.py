"""Profiles: what a method has worked out about a phrase, a word or a sense, from one state of a corpus.

They are a cache. The method packs them, and names in each key all else that went into it.
"""

import uuid
from collections.abc import Iterable, Mapping

from xxhash import xxh3_128_digest

from indexer.corpus.corpora import Corpus
from indexer.stores.postgres import Connection


def stored_profiles(db: Connection, corpus: Corpus, keys: Iterable[str]) -> dict[str, bytes]:
    wanted = {_digest(key): key for key in keys}
    query = "SELECT key, data FROM profile WHERE corpus_id = %s AND state = %s AND key = ANY(%s)"
    rows = db.execute(query, [corpus.id, corpus.state, list(wanted)], binary=True)
    return {wanted[digest]: data for digest, data in rows}


def store_profiles(db: Connection, corpus: Corpus, profiles: Mapping[str, bytes]) -> None:
    db.execute(
        "INSERT INTO profile SELECT %s, %s, * FROM unnest(%b::uuid[], %b::bytea[]) ON CONFLICT DO NOTHING",
        [corpus.id, corpus.state, list(map(_digest, profiles)), list(profiles.values())],
    )


def _digest(key: str) -> uuid.UUID:
    return uuid.UUID(bytes=xxh3_128_digest(key.encode("utf-8", "surrogatepass")))
