"""Creating, finding and dropping corpora."""

import shlex
import uuid
from dataclasses import dataclass, replace

from indexer.corpus.locks import excluding_readers, writing
from indexer.corpus.passage_index import MAPPING_VERSION, MAPPINGS, SETTINGS
from indexer.errors import InputError, StoreError
from indexer.names import choose, unknown
from indexer.progress import say
from indexer.stores.postgres import Connection, value
from indexer.stores.search import Json, SearchServer
from indexer.text.tokens import TOKENISER_VERSION

STARTER = "starter"
DEFAULT_WINDOW = 20
MAX_WINDOW = 100
MAX_SHARDS = 1024  # the servers' own limit
MAX_REPLICAS = 16

_COLUMNS = "id, name, search_index, window_words, state, words, shards, replicas, tokeniser_version, mapping_version"


@dataclass(frozen=True)
class Layout:
    """The user's choices about how a corpus is stored. None keeps what it has, or takes the default."""

    window: int | None = None
    shards: int | None = None
    replicas: int | None = None

    def __post_init__(self) -> None:
        for name, least, most in (("window", 1, MAX_WINDOW), ("shards", 1, MAX_SHARDS), ("replicas", 0, MAX_REPLICAS)):
            number = getattr(self, name)
            if number is not None and not (isinstance(number, int) and least <= number <= most):
                raise InputError(f"--{name} must lie between {least} and {most}, and be a whole number.")


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    search_index: str
    window: int
    state: int  # rises whenever the committed text changes
    words: int
    shards: int
    replicas: int | None  # None: one, if there is a second node

    def out_of_step(self, detail: str) -> StoreError:
        return StoreError(
            f"The search server is out of step with Postgres on corpus {self.name!r}: {detail}. If this is the "
            "right server, run `literality restore FILE --replace` with a backup of a local home, or "
            f"`literality corpus drop {shlex.quote(self.name)}` and ingest its files again."
        )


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


def open_corpus(db: Connection, search: SearchServer, name: str, layout: Layout) -> Corpus:
    """The corpus to write to, created if need be. The caller shares the writers' lock."""
    window = layout.window
    db.execute(
        """INSERT INTO corpus (name, search_index, window_words, tokeniser_version, mapping_version)
           VALUES (%s, %s, %s, %s, %s) ON CONFLICT (name) DO NOTHING""",
        [name, new_index_name(), window or DEFAULT_WINDOW, TOKENISER_VERSION, MAPPING_VERSION],
    )
    corpus = existing_corpus(db, name)
    if window and window != corpus.window:
        raise InputError(f"Corpus {name!r} keeps windows of {corpus.window} words. Use a new corpus for {window}.")
    replicas = corpus.replicas if layout.replicas is None else layout.replicas
    wanted = replace(corpus, shards=layout.shards or corpus.shards, replicas=replicas)
    with search.client() as client:
        exists = client.indices.exists(index=corpus.search_index)
    if not exists and holds_text(db, corpus):
        raise corpus.out_of_step("its index is missing")
    if exists and wanted.shards != corpus.shards:
        raise InputError(
            f"Corpus {name!r} has {corpus.shards} shard{'s' * (corpus.shards > 1)}, and that cannot be changed. "
            f"Leave out --shards, or ingest the files into a new corpus for {wanted.shards}."
        )
    with db.transaction():
        if wanted != corpus:
            db.execute(
                "UPDATE corpus SET shards = %s, replicas = %s WHERE id = %s", [wanted.shards, replicas, corpus.id]
            )
        if exists and layout.replicas is not None:
            search.change_settings(corpus.search_index, _replication(layout.replicas))
    # Only now, so that a kill cannot leave an index whose shards the ledger has wrong.
    if not exists:
        create_index(search, wanted)
    if layout.replicas and (nodes := search.data_nodes()) and nodes <= layout.replicas:
        say(f"--replicas {replicas} needs {layout.replicas + 1} search nodes, and there are {nodes}.")
    return wanted


def new_index_name() -> str:
    """A random name lets any number of databases share one search server."""
    return f"literality-{uuid.uuid4().hex}"


def create_index(search: SearchServer, corpus: Corpus) -> None:
    settings = SETTINGS | {"number_of_shards": corpus.shards}
    if corpus.replicas is not None:
        settings |= _replication(corpus.replicas, SETTINGS["translog"])
    search.create_index(corpus.search_index, settings, MAPPINGS)


def _replication(replicas: int, translog: Json | None = None) -> Json:
    # When a primary is lost, the replicas that are not promoted fall back to what all had synced, and would show
    # too little until the next refresh. Syncing each write leaves nothing to fall back from.
    durability = "request" if replicas > 1 else "async"
    return {
        "auto_expand_replicas": "false",
        "number_of_replicas": replicas,
        "translog": (translog or {}) | {"durability": durability},
    }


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
    with writing(db, name), excluding_readers(db, name):
        # The rows go first, so a role that may not delete them deletes no index; they are gone only after it.
        with db.transaction():
            versions = "SELECT v.id FROM file_version v JOIN corpus c ON c.id = v.corpus_id WHERE c.name = %s"
            db.execute(f"DELETE FROM document WHERE version_id IN ({versions})", [name])
            row = db.execute("DELETE FROM corpus WHERE name = %s RETURNING id, search_index", [name]).fetchone()
            if row is None:
                raise unknown(name, "corpus", [name for (name,) in db.execute("SELECT name FROM corpus")])
            db.execute("DELETE FROM word_count WHERE corpus_id = %s", [row[0]])
            db.execute("DELETE FROM perturbation_count WHERE corpus_id = %s", [row[0]])
            db.execute("DELETE FROM worker WHERE corpus = %s", [name])
            search.delete_index(row[1])
