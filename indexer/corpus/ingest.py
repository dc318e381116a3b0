"""Loading files into a corpus, so that the same command finishes what a killed one began."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_128

from indexer.corpus.agreement import KEPT, check_corpus
from indexer.corpus.corpora import drop_corpus, holds_text, open_corpus, writing
from indexer.corpus.ledger import UNKNOWN_DIGEST, FileAtPath, Ledger
from indexer.corpus.part_writer import PartWriter
from indexer.corpus.pipeline import Pipeline
from indexer.corpus.repeats import Numbered
from indexer.errors import InputError, PartialLoadError
from indexer.fingerprints import digest_of, ledger_path, signature_of
from indexer.formats.corpus import python_texts
from indexer.formats.corpus.language import check_language, in_language
from indexer.formats.corpus.recognition import READABLE, Records, format_named, format_of, read_documents
from indexer.formats.files import is_stream
from indexer.formats.reading import Reading
from indexer.formats.records import Skipped, storable
from indexer.formats.source import Source, open_source
from indexer.progress import progress_bar
from indexer.stores.postgres import Connection
from indexer.stores.search import SearchServer

# A kill loses the work since the last checkpoint. Commits cost more, since they add up the word counts.
CHECKPOINT_SECONDS = 20.0
_COMMIT_SECONDS = 300.0
_PYTHON = "python"  # in place of a format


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
    repeats: int = 0  # pages
    filtered: int = 0  # documents in another language, and a crawl's records with no text
    dropped_words: int = 0  # those of both, and boilerplate


def ingest(
    db: Connection,
    search: SearchServer,
    files: Sequence[Path],
    name: str,
    reading: Reading,
    *,
    window: int | None,
    prune: bool,
) -> IngestSummary:
    with _ingesting(db, search, name, reading, window) as job:
        job.take_files(files, prune=prune)
    if job.failures:
        raise PartialLoadError(job.failures, job.summary)
    return job.summary


def ingest_texts(
    db: Connection,
    search: SearchServer,
    texts: Iterable[Any],
    label: str | None,
    name: str,
    reading: Reading,
    *,
    window: int | None,
) -> IngestSummary:
    python_texts.check_texts(texts)
    with _ingesting(db, search, name, reading, window) as job:
        job.take_texts(texts, label)
    if job.failures:
        raise InputError(*job.failures)
    return job.summary


@contextmanager
def _ingesting(
    db: Connection, search: SearchServer, name: str, reading: Reading, window: int | None
) -> Iterator["_Ingest"]:
    if reading.format:
        format_named(reading.format)
    if reading.language:
        check_language(reading.language)
    with writing(db, name):
        corpus = open_corpus(db, search, name, window)
        check_corpus(db, search, corpus, KEPT)
        ledger = Ledger(db, search, corpus)
        ledger.give_up_streams()
        with closing(Pipeline(search, corpus)) as pipeline:
            yield _Ingest(ledger, PartWriter(ledger, pipeline, CHECKPOINT_SECONDS), name, reading)
        if not holds_text(db, corpus):
            drop_corpus(db, search, name)
        db.execute("ANALYZE word_count, document, page")


class _Ingest:
    def __init__(self, ledger: Ledger, writer: PartWriter, name: str, reading: Reading) -> None:
        self._ledger, self._writer, self._reading = ledger, writer, reading
        self.summary = IngestSummary(name)
        self.failures: list[str] = []
        self._finished: list[FileAtPath] = []
        self._loaded: dict[str, int] = {}  # versions read to their end and not yet committed, by digest
        self._last_commit = time.monotonic()

    def take_files(self, files: Sequence[Path], *, prune: bool) -> None:
        sizes = [0 if is_stream(path) else path.stat().st_size for path in files]
        with progress_bar("Ingesting", total=sum(sizes) or None, unit="B") as bar:
            for path, size in zip(files, sizes, strict=True):
                done = bar.n + size
                with self._noting_failure():
                    (self._take_stream if is_stream(path) else self._take_file)(path, bar.update)
                bar.update(done - bar.n)
                if time.monotonic() - self._last_commit > _COMMIT_SECONDS:
                    self._commit(prune=False)
            self._commit(prune=prune)

    def take_texts(self, texts: Iterable[Any], label: str | None) -> None:
        content = xxh3_128()
        records = python_texts.read_documents(texts, self._reading.text_field, content.update)
        with self._noting_failure():
            self._take_once(python_texts.NAME, _PYTHON, records, content.hexdigest, "texts", label)
        self._commit(prune=False)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures.append(str(error))
            self.summary.failed += 1

    def _take_file(self, path: Path, on_progress: Callable[[int], None]) -> None:
        where, signature = ledger_path(path), signature_of(path)
        known = self._ledger.at_path(where)
        if known and known.signature == signature and self._as_asked(known.version):
            self.summary.unchanged += 1
            return
        digest = digest_of(path)
        if version := self._held(digest):
            self._finish(FileAtPath(where, signature, version), known, is_new=False)
            return
        with open_source(path, self._reading.encoding, self._reading.text_field, on_progress) as source:
            kind, records = self._read(source)
            version, flushed = self._begin(where, digest, kind)
            with self._giving_up_on_failure(version):
                self._load(path, kind, version, flushed, records)
                if signature_of(path) != signature:
                    raise InputError(f"{path} changed while it was being read. Run the command again.")
        self._loaded[digest] = version
        self._finish(FileAtPath(where, signature, version), known, is_new=True)

    def _take_stream(self, path: Path, on_progress: Callable[[int], None]) -> None:
        content = xxh3_128()

        def on_content(data: memoryview) -> None:
            content.update(data)
            on_progress(len(data))

        with open_source(path, self._reading.encoding, self._reading.text_field, None, on_content) as source:
            if not source.stream.peek():
                raise InputError(f"Nothing came from {path}. Check the command that writes to it.")
            self._take_once(path, *self._read(source), content.hexdigest, "stdin", None)

    def _take_once(
        self,
        origin: Path | str,
        kind: str,
        records: Records,
        digest_so_far: Callable[[], str],
        scheme: str,
        label: str | None,
    ) -> None:
        """Load what cannot be read twice. Only at its end is it known whether the corpus had it already."""
        version, _ = self._ledger.begin(scheme, UNKNOWN_DIGEST, self._options(kind, scheme))
        with self._giving_up_on_failure(version):
            self._load(origin, kind, version, 0, records)
        digest = digest_so_far()
        where = f"{scheme}:{storable(label) if label else digest[:16]}"
        if held := self._held(digest):
            self._ledger.give_up(version)
        else:
            self._ledger.set_digest(version, digest)
            self._loaded[digest] = version
        self._finish(FileAtPath(where, "", held or version), self._ledger.at_path(where), is_new=not held)

    def _read(self, source: Source) -> tuple[str, Records]:
        known = format_of(source, self._reading.format)
        return known.name, read_documents(source, known, whole_pages=self._reading.whole_pages)

    def _held(self, digest: str) -> int | None:
        """The version that has this content, read as this run would read it."""
        version = self._loaded.get(digest) or self._ledger.committed(digest)
        return version if version and self._as_asked(version) else None

    def _as_asked(self, version: int) -> bool:
        """False if this run corrects how the file was read. Text that is valid UTF-8 needs no other encoding."""
        now, before = self._reading, orjson.loads(self._ledger.options(version))
        known = READABLE.get(before.get("format"))
        return (
            now.format in (None, before.get("format"))
            and now.text_field in (None, before["text_field"])
            and (not before["encoding"] or now.encoding in (None, before["encoding"]))
            and now.language == before.get("language")
            and not (known and known.pages and now.whole_pages != before["whole_pages"])
            and not (known and known.crawl and now.keep_repeats != before["keep_repeats"])
        )

    def _options(self, kind: str, where: str) -> str:
        return orjson.dumps(asdict(replace(self._reading, format=kind)) | {"name": Path(where).name}).decode()

    def _begin(self, where: str, digest: str, kind: str) -> tuple[int, int]:
        """An attempt that read the file in another way, or kept pages that are now repeats, is not resumed."""
        version, flushed = self._ledger.begin(where, digest, self._options(kind, where))
        if self._reading.keep_repeats or not self._ledger.repeats.overtaken(version, self._loaded.values()):
            return version, flushed
        self._ledger.give_up(version)
        return self._begin(where, digest, kind)

    @contextmanager
    def _giving_up_on_failure(self, version: int) -> Iterator[None]:
        try:
            yield
        except InputError:
            self._ledger.give_up(version)
            raise

    def _load(self, origin: Path | str, kind: str, version: int, flushed: int, records: Records) -> None:
        if self._reading.language:
            records = in_language(records, self._reading.language)
        numbered = _numbered(records)
        if kind in READABLE and READABLE[kind].crawl:
            numbered = self._ledger.repeats.sift(
                numbered, version, self._loaded.values(), keep=self._reading.keep_repeats
            )
        self._writer.write(origin, version, flushed, numbered)

    def _finish(self, file: FileAtPath, before: FileAtPath | None, *, is_new: bool) -> None:
        if before and before.version != file.version:
            self.summary.replaced += 1
        elif is_new:
            self.summary.added += 1
        else:
            self.summary.unchanged += 1
        self._finished.append(file)

    def _commit(self, *, prune: bool) -> None:
        self.summary.pruned += self._writer.commit(self._finished, prune=prune)
        for name, count in self._ledger.totals(list(self._loaded.values())).items():
            setattr(self.summary, name, getattr(self.summary, name) + count)
        self._ledger.purge()
        self._finished, self._loaded, self._last_commit = [], {}, time.monotonic()


def _numbered(records: Records) -> Iterator[Numbered]:
    """A dropped document has a number too, which it takes up if it is indexed later."""
    number = 0
    for record in records:
        number += not isinstance(record, Skipped)
        yield number, record
