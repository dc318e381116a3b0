"""The one door to both stores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from indexer import concordance, local
from indexer.concordance import Count, Line
from indexer.corpus import corpora
from indexer.corpus.agreement import check_corpus
from indexer.corpus.conditions import Where
from indexer.corpus.corpora import Layout
from indexer.corpus.locks import reading
from indexer.corpus.reader import CorpusReader
from indexer.errors import InputError
from indexer.formats.files import AnyPath, list_files, listed
from indexer.formats.read_options import ReadOptions
from indexer.lexical import headwords, kb, nearest, vectors, wordnet
from indexer.names import DEFAULT, unknown
from indexer.progress import say
from indexer.saved import models, runs
from indexer.settings import read_settings
from indexer.snapshot import Snapshot
from indexer.status import Status, read_status
from indexer.stores import psql, queries
from indexer.stores.postgres import Connection, Postgres
from indexer.stores.search import SearchServer
from indexer.text.phrases import Phrase, checked_scenario, parse_phrase

if TYPE_CHECKING:
    from indexer.backup import BackupSummary
    from indexer.ingesting.ingest import IngestSummary

Kind = Literal["corpus", "kb", "vectors", "model", "run"]

MAX_LINES = 100_000
_LISTINGS: dict[Kind, str] = {
    "corpus": "corpora",
    "kb": "kbs",
    "vectors": "vector_sets",
    "model": "models",
    "run": "runs",
}


class Index:
    """The local stores, or those that the arguments or the environment name.

    Nothing is installed, started or reached until it is needed. Threads may share one.
    """

    def __init__(
        self,
        *,
        postgres_url: str | None = None,
        elasticsearch_url: str | None = None,
        elasticsearch_api_key: str | None = None,
        elasticsearch_ca_certs: str | None = None,
        home: AnyPath | None = None,
    ) -> None:
        self.settings = settings = read_settings(
            home,
            postgres_url=postgres_url,
            elasticsearch_url=elasticsearch_url,
            elasticsearch_api_key=elasticsearch_api_key,
            elasticsearch_ca_certs=elasticsearch_ca_certs,
        )
        self._postgres = Postgres(
            lambda: settings.postgres_url or local.postgres(settings.home),
            migrate_unasked=not settings.postgres_url,
        )
        self._search = SearchServer(settings)
        self._vector_cache = vectors.VectorCache()
        self.data_folder = settings.home / "data"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. The local servers stay up."""
        self._postgres.close()
        self._search.close()

    # The servers

    def up(self) -> None:
        """Install and start the local servers, where no URL names another."""
        settings = self.settings
        local.up(settings.home, postgres=not settings.postgres_url, search=not settings.elasticsearch_url)

    def down(self) -> list[str]:
        """Stop the local servers, and name those that were running."""
        self.close()
        return local.down(self.settings.home)

    def status(self) -> Status:
        """The servers, and what they hold. Starts nothing."""
        return read_status(self.settings, self._postgres, self._search, lambda: {k: self.list(k) for k in _LISTINGS})

    def upgrade(self) -> None:
        """Migrate the schema, and load all that is otherwise loaded on first need."""
        from indexer.cooccurrence import build

        self._postgres.upgrade()
        with self._postgres.connection() as db:
            wordnet.ensure_wordnet(db, self.data_folder)
            vectors.ensure_vectors(db, vectors.BUILT_IN, self.data_folder)
            for name in corpora.corpus_names(db):
                build.ensure_matrix(db, self._search, name, build.DEFAULT_WINDOW)
            say(
                "The stores hold all that scoring needs. What remains only makes nearest words and "
                "candidates faster to find: it is safe to interrupt, and `literality upgrade` takes it up again."
            )
            nearest.build_indexes(db)

    def backup(self, path: AnyPath) -> "BackupSummary":
        """Write all that the local stores hold to one file."""
        from indexer.backup import back_up

        return back_up(self.settings, self._postgres, self._search, Path(path))

    def restore(self, path: AnyPath, *, replace: bool = False) -> "BackupSummary":
        """Fill the local stores from a backup. Stores that hold anything are refused, unless `replace`."""
        from indexer.backup import restore

        return restore(self.settings, self._postgres, self._search, Path(path), replace=replace)

    # Loading

    def ingest(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        corpus: str = DEFAULT,
        format: str | None = None,
        encoding: str | None = None,
        text_field: str | None = None,
        language: str | None = None,
        whole_pages: bool = False,
        keep_repeats: bool = False,
        window: int | None = None,
        shards: int | None = None,
        replicas: int | None = None,
        prune: bool = False,
    ) -> "IngestSummary":
        """Add files and folders to a corpus. If some fail, the rest are loaded and PartialLoadError is raised."""
        from indexer.ingesting.ingest import ingest  # only a writer needs the worker pool

        options = ReadOptions(format, encoding, text_field, language, whole_pages, keep_repeats)
        files = list_files(listed(paths))
        self.up()
        with self._postgres.connection() as db:
            return ingest(db, self._search, files, corpus, options, Layout(window, shards, replicas), prune=prune)

    def ingest_texts(
        self,
        texts: Iterable[str | Mapping[str, Any]],
        *,
        corpus: str = DEFAULT,
        name: str | None = None,
        text_field: str | None = None,
        language: str | None = None,
        window: int | None = None,
        shards: int | None = None,
        replicas: int | None = None,
    ) -> "IngestSummary":
        """Add strings, or records with a text, to a corpus. They replace any given before under the same `name`."""
        from indexer.ingesting.ingest import ingest_texts

        options = ReadOptions(text_field=text_field, language=language)
        self.up()
        with self._postgres.connection() as db:
            return ingest_texts(db, self._search, texts, name, corpus, options, Layout(window, shards, replicas))

    def ingest_starter(self) -> "IngestSummary":
        """Download about eight million words of English, and ingest them as the corpus `starter`."""
        from indexer.starter.text import starter_text

        return self.ingest(starter_text(self.data_folder), corpus=corpora.STARTER)

    def load_kb(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        name: str | None = None,
        format: str | None = None,
        encoding: str | None = None,
        language: str = "en",
    ) -> kb.KbSummary:
        """Load senses into the KB of this name, or into one named after each file or its source."""
        files = list_files(listed(paths))
        with self._postgres.connection() as db:
            return kb.load_kb(db, files, name, format=format, encoding=encoding, language=language)

    def load_vectors(
        self, path: AnyPath, *, name: str | None = None, format: str | None = None
    ) -> vectors.VectorsSummary:
        """Load word vectors as the set of this name, or one named after the file."""
        with self._postgres.connection() as db:
            return vectors.load_file(db, Path(path), name, format=format)

    # Asking

    def count(
        self, phrase: str, *, corpus: str | None = None, exact: bool = False, where: Where | None = None
    ) -> Count:
        """The phrase's occurrences, with its inflected forms unless `exact`."""
        return self.count_many([phrase], corpus=corpus, exact=exact, where=where)[0]

    def count_many(
        self, phrases: Iterable[str], *, corpus: str | None = None, exact: bool = False, where: Where | None = None
    ) -> Sequence[Count]:
        with self.snapshot(corpus, with_wordnet=not exact, where=where) as snapshot:
            return concordance.count(snapshot, [phrases] if isinstance(phrases, str) else [*phrases], exact=exact)

    def windows(
        self,
        phrase: str,
        *,
        like: str | None = None,
        limit: int = 20,
        corpus: str | None = None,
        exact: bool = False,
        where: Where | None = None,
    ) -> Sequence[Line]:
        """A uniform sample of the phrase's windows or, with `like`, those that best fit that scenario."""
        words = parse_phrase(phrase)
        if not 1 <= limit <= MAX_LINES:
            raise InputError(f"The limit must lie between 1 and {MAX_LINES:,}.")
        with self.snapshot(corpus, with_wordnet=not exact, where=where) as snapshot:
            if like is None:
                return concordance.sampled_lines(snapshot, words, limit, exact=exact)
            return concordance.lines_like(snapshot, words, checked_scenario(like), limit, exact=exact)

    def dictionary_phrases(self, kbs: Sequence[str]) -> Sequence[Phrase]:
        """The phrases that these KBs have senses for."""
        with self._postgres.connection() as db:
            return headwords.dictionary_phrases(db, kbs)

    def titles_among(self, kbs: Sequence[str], spellings: Iterable[str]) -> Sequence[Phrase]:
        """Those of these phrases that name a resource of a linked KB, such as DBpedia."""
        with self._postgres.connection() as db:
            return headwords.titles_among(db, kbs, spellings)

    def nearest_words(self, word: str, k: int = 10, *, vector_set: str | None = None) -> Sequence[tuple[str, float]]:
        """The k words nearest to this one, each with its cosine."""
        with self._with_vectors(vector_set) as (db, chosen):
            return nearest.nearest_words(db, chosen, word, k)

    def nearest_phrases(self, phrase: str, k: int = 10, *, vector_set: str | None = None) -> Sequence[dict[str, Any]]:
        """The k phrases of the KBs that come nearest to meaning what this phrase, or this description, does."""
        with self._with_vectors(vector_set) as (db, chosen):
            wordnet.ensure_wordnet(db, self.data_folder)
            return nearest.nearest(db, "phrases", chosen, phrase, k)

    def nearest_candidates(self, text: str, k: int = 10, *, vector_set: str | None = None) -> Sequence[dict[str, Any]]:
        """The k senses and entities of the KBs that are nearest to a text."""
        with self._with_vectors(vector_set) as (db, chosen):
            wordnet.ensure_wordnet(db, self.data_folder)
            return nearest.nearest(db, "candidates", chosen, text, k)

    @contextmanager
    def _with_vectors(self, name: str | None) -> Iterator[tuple[Connection, vectors.VectorSet]]:
        with self._postgres.connection() as db:
            vectors.ensure_vectors(db, name, self.data_folder)
            chosen = vectors.choose_vectors(db, name)
            assert chosen is not None
            yield db, chosen

    def sql(
        self, query: str, parameters: Sequence[Any] | None = None, *, write: bool = False
    ) -> Sequence[dict[str, Any]]:
        """The rows of a query, which only reads unless `write`. Each %s in it stands for a parameter."""
        with self.stream_sql(query, parameters, write=write) as answer:
            return [*answer.rows]

    @contextmanager
    def stream_sql(
        self,
        query: str,
        parameters: Sequence[Any] | None = None,
        *,
        settings: Mapping[str, object] | None = None,
        write: bool = False,
    ) -> Iterator[queries.Answer]:
        """A query's columns and rows. Those of one that only reads, with no parameters, come as they are asked for."""
        with self._postgres.connection() as db:
            with queries.answered(db, query, parameters, settings or {}, write=write) as answer:
                yield answer

    def analysis(self, name: str, /, **settings: object) -> Sequence[dict[str, Any]]:
        """The rows of one of the example analyses."""
        with self.stream_sql(queries.find_analysis(name).query, settings=settings) as answer:
            return [*answer.rows]

    def psql(self, *, write: bool = False) -> psql.Command:
        """What opens psql on this store, with the views on its search path."""
        (row,) = self.sql("SHOW search_path")
        return psql.psql_command(self.settings.home, self._postgres.url(), row["search_path"], write=write)

    @contextmanager
    def snapshot(
        self,
        corpus: str | None = None,
        kbs: Sequence[str] | None = None,
        vector_set: str | None = None,
        *,
        with_wordnet: bool = True,
        with_vectors: bool = False,
        cooccurrence: tuple[int, int] | None = None,
        where: Where | None = None,
    ) -> Iterator[Snapshot]:
        """Both stores as they stand now, whatever is loaded or dropped while the caller reads them.

        `cooccurrence` is a window and a number of context words. Those counts are built if need be.
        `where` narrows counts and windows to some documents. Such a snapshot is not for scoring.
        """
        if cooccurrence:  # SciPy is slow to import
            from indexer.cooccurrence import build
            from indexer.cooccurrence.matrix import open_matrix
        with self._postgres.connection() as db:
            name = corpora.choose_corpus(db, corpus)
            if with_wordnet or cooccurrence:
                wordnet.ensure_wordnet(db, self.data_folder)
            chosen_kbs = kb.choose_kbs(db, kbs)
            if with_vectors:
                vectors.ensure_vectors(db, vector_set, self.data_folder)
            while True:
                if cooccurrence:
                    build.ensure_matrix(db, self._search, name, cooccurrence[0])
                with reading(db, name):
                    # Even for an answer that Postgres alone could give.
                    checked = check_corpus(db, self._search, before := corpora.existing_corpus(db, name))
                    with db.transaction():
                        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                        found = corpora.existing_corpus(db, name)
                        matrix = open_matrix(db, found, *cooccurrence) if cooccurrence else None
                        if found != before or (cooccurrence and not matrix):
                            continue  # an ingest has just changed the corpus
                        chosen_vectors = vectors.choose_vectors(db, vector_set) if with_vectors else None
                        reader = CorpusReader(db, self._search, found, where, checked)
                        snapshot = Snapshot(
                            db, reader, chosen_kbs, chosen_vectors, self._vector_cache, matrix, self.data_folder
                        )
                        yield snapshot
                    snapshot.keep_derived()
                return

    # Saving. Each returns False, and neither reads its rows nor saves them, if this role can only read.

    def save_scores(self, run: str, results: Iterable[Mapping[str, Any]]) -> bool:
        """Add results to a run."""
        with self._postgres.connection() as db:
            return runs.save_scores(db, run, results)

    def save_study(
        self,
        run: str,
        setup: Mapping[str, Any],
        rows: Iterable[Mapping[str, Any]],
        *,
        phrase: str,
        corpus: str,
        occurrences: int,
        words: int,
        conditions: Sequence[str] = (),
    ) -> bool:
        """Keep the scored occurrences of a phrase in a corpus, or in its documents that meet `conditions`."""
        return runs.save_study(self._postgres, run, setup, rows, phrase, corpus, conditions, occurrences, words)

    def save_scan(self, run: str, setup: Mapping[str, Any], rows: Iterable[Mapping[str, Any]], *, file: str) -> bool:
        """Keep the scored occurrences of the phrases found in a file."""
        return runs.save_scan(self._postgres, run, setup, rows, file)

    def save_discoveries(
        self, run: str, setup: Mapping[str, Any], rows: Iterable[Mapping[str, Any]], *, corpus: str
    ) -> bool:
        """Keep the expressions discovered in a corpus, the best first."""
        return runs.save_discoveries(self._postgres, run, setup, rows, corpus)

    def discoveries(self, corpus: str | None = None) -> Sequence[dict[str, Any]]:
        """The corpus's latest discoveries, the best first, as the view of that name shows them."""
        with self._postgres.connection() as db:
            name = corpora.choose_corpus(db, None) if corpus is None else corpus
        return self.sql("SELECT * FROM discoveries WHERE corpus = %s ORDER BY rank", [name])

    def studied_readings(self, corpus: str) -> Sequence[tuple[str, str, int]]:
        """How many different sentences had each reading, in each phrase's largest current study of the whole corpus."""
        with self._postgres.connection() as db:
            return runs.studied_readings(db, corpus)

    def save_model(self, name: str, about: Mapping[str, Any], weights: bytes) -> None:
        """Keep a trained model, in place of any of that name."""
        with self._postgres.connection() as db:
            models.save_model(db, name, about, weights)

    # Housekeeping

    def list(self, kind: Kind) -> Sequence[dict[str, Any]]:
        """The corpora, KBs, vector sets, models or runs, as their SQL views show them."""
        return self.sql(f"SELECT * FROM {_LISTINGS[_checked(kind)]} ORDER BY 1")

    def drop(self, kind: Kind, name: str) -> None:
        """Delete a corpus, KB, vector set, model or run for good. Saved scores go only with their run."""
        with self._postgres.connection() as db:
            if _checked(kind) == "corpus":
                corpora.drop_corpus(db, self._search, name)
            elif kind == "kb":
                kb.drop_kb(db, name)
            elif kind == "vectors":
                vectors.drop_vectors(db, name)
            # A model or a run is one row, in the table of that name.
            elif not db.execute(f"DELETE FROM {kind} WHERE name = %s", [name]).rowcount:
                raise unknown(name, kind, [known for (known,) in db.execute(f"SELECT name FROM {kind} ORDER BY name")])


def _checked(kind: Kind) -> Kind:
    if kind not in _LISTINGS:
        raise unknown(kind, "kind of thing", [*_LISTINGS])
    return kind
