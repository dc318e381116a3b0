"""Profiles: what a method has worked out about a phrase, a word or a sense, from one state of a corpus.

They are a cache. The method packs them, and names in each key all else that went into it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgpack
import zstandard
from xxhash import xxh3_128_digest

from indexer.corpus.corpora import Corpus
from indexer.corpus.reader import Sample
from indexer.stores.postgres import Connection


@dataclass(frozen=True)
class KeptSample:
    """A `Sample`, with only the words of its windows. They stay compressed until they are asked for."""

    size: int
    complete: bool
    occurrences: int
    compressed: bytes

    @property
    def contexts(self) -> list[str]:
        return zstandard.decompress(self.compressed).decode().split("\n")[: self.size]

    @property
    def windows(self) -> list[list[str]]:
        return [context.split() for context in self.contexts]


def pack_sample(sample: Sample) -> bytes:
    text = "\n".join([window.context for window in sample.windows]).encode()
    fields = len(sample.windows), sample.complete, sample.occurrences, zstandard.compress(text, level=1)
    return bytes(msgpack.packb(fields))


def unpack_sample(data: bytes) -> KeptSample:
    return KeptSample(*msgpack.unpackb(data))


def stored_profiles(db: Connection, corpus: Corpus, keys: Iterable[str]) -> dict[str, bytes]:
    wanted = {_digest(key): key for key in keys}
    return {wanted[digest]: data for digest, data in _select(db, "uuid_send(key), data", corpus, wanted)}


def store_profiles(db: Connection, corpus: Corpus, profiles: Mapping[str, bytes]) -> None:
    """The caller holds a lock, so that no one else stores one of them meanwhile."""
    new = {_digest(key): data for key, data in profiles.items()}
    for (digest,) in _select(db, "uuid_send(key)", corpus, new):
        del new[digest]
    with db.cursor().copy("COPY profile FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int8", "int8", "bytea", "bytea"])  # a UUID travels as its bytes
        for digest, data in new.items():
            copy.write_row((corpus.id, corpus.state, digest, data))


def kb_files(db: Connection, kbs: Sequence[str]) -> list[int]:
    """These stand for what the KBs hold, since a file that changes is entered under a new number."""
    query = "SELECT f.id FROM kb_file f JOIN kb k ON k.id = f.kb_id WHERE k.name = ANY(%s) ORDER BY f.id"
    return [file for (file,) in db.execute(query, [list(kbs)])] if kbs else []


def _select(db: Connection, columns: str, corpus: Corpus, digests: Collection[bytes]) -> list[tuple[Any, ...]]:
    query = f"""SELECT {columns} FROM profile
                WHERE corpus_id = %s AND state = %s AND key = ANY(string_to_array(%s, ' ')::uuid[])"""
    wanted = " ".join(map(bytes.hex, digests))
    return db.execute(query, [corpus.id, corpus.state, wanted], binary=True).fetchall() if digests else []


def _digest(key: str) -> bytes:
    return xxh3_128_digest(key.encode("utf-8", "surrogatepass"))
