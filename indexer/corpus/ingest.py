"""Loading files into a corpus, so that the same command finishes what a killed one began."""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import orjson

from indexer.corpus.agreement import KEPT, check_corpus
from indexer.corpus.corpora import drop_corpus, holds_text, open_corpus, writing
from indexer.corpus.ledger import FileAtPath, Ledger, Part
from indexer.corpus.pipeline import Pipeline
from indexer.errors import InputError, PartialLoadError
from indexer.fingerprints import digest_of, ledger_path, signature_of
from indexer.formats.corpus import read_corpus
from indexer.formats.records import Document, Skipped
from indexer.progress import progress_bar
from indexer.skips import SkipCounter
from indexer.stores.postgres import Connection
from indexer.stores.search import SearchServer
from indexer.text.passages import Section, stretches

# A kill loses the work since the last checkpoint. Commits cost more, since they add up the word counts.
CHECKPOINT_SECONDS = 20.0
_COMMIT_SECONDS = 300.0
_MAX_ROWS_HELD = 200_000


@dataclass
class IngestSummary:
    corpus: str
    added: int = 0  # files
    replaced: int = 0
    unchanged: int = 0  # their content was in the corpus already
    pruned: int = 0
    failed: int = 0
    documents: int = 0
    words: int = 0
    skipped_records: int = 0


def ingest(
    db: Connection,
    search: SearchServer,
    files: Sequence[Path],
    name: str,
    *,
    window: int | None,
    encoding: str | None,
    text_field: str | None,
    prune: bool,
) -> IngestSummary:
    with writing(db, name):
        corpus = open_corpus(db, search, name, window)
        check_corpus(db, search, corpus, KEPT)
        with closing(Pipeline(search, corpus)) as pipeline:
            job = _Ingest(Ledger(db, search, corpus), pipeline, name, encoding, text_field)
            summary = job.run(files, prune=prune)
        if not holds_text(db, corpus):
            drop_corpus(db, search, name)
        db.execute("ANALYZE word_count, document")
    if job.failures:
        raise PartialLoadError(job.failures, summary)
    return summary


class _Ingest:
    def __init__(
        self, ledger: Ledger, pipeline: Pipeline, name: str, encoding: str | None, text_field: str | None
    ) -> None:
        self._ledger, self._pipeline = ledger, pipeline
        self._options = {"encoding": encoding, "text_field": text_field}
        self._summary = IngestSummary(name)
        self.failures: list[str] = []
        self._parts: list[Part] = []
        self._rows_held = 0
        self._finished: list[FileAtPath] = []
        self._loaded: dict[str, int] = {}  # versions read to their end and not yet committed, by digest
        self._last_checkpoint = self._last_commit = time.monotonic()

    def run(self, files: Sequence[Path], *, prune: bool) -> IngestSummary:
        sizes = [path.stat().st_size for path in files]
        with progress_bar("Ingesting", total=sum(sizes), unit="B") as self._bar:
            for path, size in zip(files, sizes, strict=True):
                done = self._bar.n + size
                try:
                    self._take(path)
                except InputError as error:
                    self.failures.append(str(error))
                    self._summary.failed += 1
                self._bar.update(done - self._bar.n)
                if time.monotonic() - self._last_commit > _COMMIT_SECONDS:
                    self._commit(prune=False)
            self._commit(prune=prune)
        return self._summary

    def _take(self, path: Path) -> None:
        where, signature = ledger_path(path), signature_of(path)
        known = self._ledger.at_path(where)
        if known and known.signature == signature and self._as_asked(known.version):
            self._summary.unchanged += 1
            return
        digest = digest_of(path)
        version = self._loaded.get(digest) or self._ledger.committed(digest)
        if version and self._as_asked(version):
            replaces = known is not None and known.version != version
            self._summary.replaced += replaces
            self._summary.unchanged += not replaces
        else:
            # An attempt that read the file in another way is no good to resume from.
            options = orjson.dumps({**self._options, "name": Path(where).name}).decode()
            version, flushed = self._ledger.begin(where, digest, options)
            try:
                self._load(path, version, flushed, read_corpus(path, on_progress=self._bar.update, **self._options))
                if signature_of(path) != signature:
                    raise InputError(f"{path} changed while it was being read. Run the command again.")
            except InputError:
                self._ledger.give_up(version)
                raise
            self._loaded[digest] = version
            self._summary.replaced += known is not None
            self._summary.added += known is None
        self._finished.append(FileAtPath(where, signature, version))

    def _as_asked(self, version: int) -> bool:
        """False if this run corrects how the file was read. Text that is valid UTF-8 needs no other encoding."""
        encoding, text_field = self._options.values()
        if not (encoding or text_field):
            return True
        before = orjson.loads(self._ledger.options(version))
        return text_field in (None, before["text_field"]) and (
            not before["encoding"] or encoding in (None, before["encoding"])
        )

    def _load(self, path: Path, version: int, flushed: int, records: Iterable[Document | Skipped]) -> None:
        sections, documents, skips = 0, 0, SkipCounter(path)
        for record in records:
            if isinstance(record, Skipped):
                self._part_of(version).skipped.append(record)
                self._rows_held += 1
                skips.note(record)
                continue
            documents += 1
            for text, start, end in stretches(record.text):
                if (sections := sections + 1) <= flushed:
                    continue
                part = self._part_of(version)
                part.sections += 1
                if start == 0:
                    fields = orjson.dumps(record.fields).decode()
                    part.documents.append((documents, record.id, record.title, record.url, fields))
                    self._rows_held += 1
                self._pipeline.add(part, Section(part.id, sections, documents, text, start, end))
                if self._rows_held > _MAX_ROWS_HELD or time.monotonic() - self._last_checkpoint > CHECKPOINT_SECONDS:
                    self._checkpoint()

    def _part_of(self, version: int) -> Part:
        if not self._parts or self._parts[-1].version != version:
            self._parts.append(self._ledger.open_part(version))
        return self._parts[-1]

    def _checkpoint(self) -> None:
        if self._parts:
            self._pipeline.drain()
            self._ledger.checkpoint(self._parts, self._pipeline.pairs)
        self._parts, self._rows_held, self._last_checkpoint = [], 0, time.monotonic()

    def _commit(self, *, prune: bool) -> None:
        self._checkpoint()
        self._summary.pruned += self._ledger.commit(self._finished, prune=prune)
        documents, words, skipped = self._ledger.totals(list(self._loaded.values()))
        self._summary.documents += documents
        self._summary.words += words
        self._summary.skipped_records += skipped
        self._ledger.purge()
        self._finished, self._loaded, self._last_commit = [], {}, time.monotonic()
