"""Creating, finding and dropping corpora."""

import shlex
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass

from indexer.corpus.passage_index import MAPPING_VERSION, MAPPINGS, SETTINGS
from indexer.errors import InputError, StoreError
from indexer.names import checked_name, choose, unknown
from indexer.progress import say
from indexer.stores.postgres import Connection, locked, value
from indexer.stores.search import SearchServer
from indexer.text.tokens import TOKENISER_VERSION

STARTER = "starter"
DEFAULT_WINDOW = 20
MAX_WINDOW = 100

_COLUMNS = "id, name, search_index, window_words, state, words, tokeniser_version, mapping_version"


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    search_index: str
    window: int
    state: int  # rises whenever the committed text changes
    words: int

    def out_of_step(self, detail: str) -> StoreError:
        return StoreError(
            f"The search server is out of step with Postgres on corpus {self.name!r}: {detail}. If this is the "
            "right server, run `literality restore FILE --replace` with a backup of a local home, or "
            f"`literality corpus drop {shlex.quote(self.name)}` and ingest its files again."
        )


def writing(db: Connection, name: str) -> AbstractContextManager[None]:
    """The writers' lock, held by the one process that is changing this corpus or reading all of it."""
    waiting = f"Waiting for another ingest into {name!r}, or a count of its co-occurrences, to end."
    return locked(db, f"write.{name}", on_wait=lambda: say(waiting))


def readers_lock(name: str) -> str:
    """Shared by readers, and taken alone before passages that they may be reading are deleted."""
    return f"read.{name}"


def find_corpus(db: Connection, name: str) -> Corpus | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM corpus WHERE name = %s", [name]).fetchone()
    if row is None:
        return None
    if row[-2:] != (TOKENISER_VERSION, MAPPING_VERSION):
        raise StoreError(
            f"Corpus {name!r} was indexed by another version of Literality, which reads text differently. "
            "Nothing was changed. Use that version, or ingest the files into a new corpus."
        )
    return Corpus(*row[:-2])


def existing_corpus(db: Connection, name: str) -> Corpus:
    """A corpus that was chosen a moment ago, and may have been dropped since."""
    if corpus := find_corpus(db, name):
        return corpus
    raise unknown(name, "corpus", [])


def corpus_names(db: Connection) -> list[str]:
    """Those that hold text."""
    return [name for (name,) in db.execute("SELECT name FROM corpus WHERE words > 0 ORDER BY name")]


def choose_corpus(db: Connection, name: str | None) -> str:
    names = corpus_names(db)
    if not names:
        raise InputError("There is no corpus yet. Run `literality ingest PATH`, or `literality demo`.")
    return str(choose(name, "corpus", names, built_in=STARTER, option="--corpus"))


def open_corpus(db: Connection, search: SearchServer, name: str, window: int | None) -> Corpus:
    """The corpus to write to, created if need be. The caller holds the writers' lock."""
    if window is not None and not 1 <= window <= MAX_WINDOW:
        raise InputError(f"--window must lie between 1 and {MAX_WINDOW}.")
    db.execute(
        """INSERT INTO corpus (name, search_index, window_words, tokeniser_version, mapping_version)
           VALUES (%s, %s, %s, %s, %s) ON CONFLICT (name) DO NOTHING""",
        [checked_name(name, "corpus"), new_index_name(), window or DEFAULT_WINDOW, TOKENISER_VERSION, MAPPING_VERSION],
    )
    corpus = find_corpus(db, name)
    assert corpus is not None
    if window and window != corpus.window:
        raise InputError(f"Corpus {name!r} keeps windows of {corpus.window} words. Use a new corpus for {window}.")
    with search.client() as client:
        exists = client.indices.exists(index=corpus.search_index)
    if not exists:
        if holds_text(db, corpus):
            raise corpus.out_of_step("its index is missing")
        create_index(search, corpus)
    return corpus


def new_index_name() -> str:
    """A random name lets any number of databases share one search server."""
    return f"literality-{uuid.uuid4().hex}"


def create_index(search: SearchServer, corpus: Corpus) -> None:
    with search.client() as client:
        client.indices.create(index=corpus.search_index, settings=SETTINGS, mappings=MAPPINGS)


def holds_text(db: Connection, corpus: Corpus) -> bool:
    """Whether any of its passages are flushed, be they committed yet or not."""
    query = """SELECT 1 FROM part p JOIN file_version v ON v.id = p.version_id
               WHERE v.corpus_id = %s AND p.flushed AND v.status <> 'retired' LIMIT 1"""
    return bool(value(db, query, [corpus.id]))


def corpora_with_text(db: Connection) -> list[Corpus]:
    """Every corpus that `holds_text`, whichever version of Literality indexed it."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM corpus ORDER BY name").fetchall()
    return [corpus for row in rows if holds_text(db, corpus := Corpus(*row[:-2]))]


def drop_corpus(db: Connection, search: SearchServer, name: str) -> None:
    with writing(db, name), locked(db, readers_lock(name)):
        # The rows go first, so a role that may not delete them deletes no index; they are gone only after it.
        with db.transaction():
            versions = "SELECT v.id FROM file_version v JOIN corpus c ON c.id = v.corpus_id WHERE c.name = %s"
            db.execute(f"DELETE FROM document WHERE version_id IN ({versions})", [name])
            row = db.execute("DELETE FROM corpus WHERE name = %s RETURNING id, search_index", [name]).fetchone()
            if row is None:
                raise unknown(name, "corpus", [name for (name,) in db.execute("SELECT name FROM corpus")])
            db.execute("DELETE FROM word_count WHERE corpus_id = %s", [row[0]])
            db.execute("DELETE FROM perturbation_count WHERE corpus_id = %s", [row[0]])
            search.delete_index(row[1])
