"""Loading files into a corpus, so that the same command finishes what a killed one began.

Any number of processes may run it at once. Each claims a file before reading it, passes over those that others have
claimed, and comes back to them when they are free: committed, or left by a worker that died.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_128

from indexer.corpus.agreement import KEPT, check_corpus
from indexer.corpus.corpora import Layout, drop_corpus, find_corpus, holds_text, open_corpus
from indexer.corpus.locks import ingesting, reading, writing
from indexer.errors import InputError, PartialLoadError
from indexer.formats.corpus import python_texts
from indexer.formats.corpus.language import check_language, in_language
from indexer.formats.corpus.recognition import READABLE, Records, format_named, format_of, read_documents
from indexer.formats.files import is_stream
from indexer.formats.fingerprints import digest_of, ledger_path, signature_of
from indexer.formats.read_options import ReadOptions
from indexer.formats.records import Skipped, storable
from indexer.formats.source import Source, open_source
from indexer.ingesting.crew import joined
from indexer.ingesting.file_paths import FileAtPath
from indexer.ingesting.ledger import UNKNOWN_DIGEST, Ledger
from indexer.ingesting.part_writer import PartWriter
from indexer.ingesting.pipeline import Pipeline
from indexer.ingesting.repeats import Numbered
from indexer.names import checked_name
from indexer.progress import progress_bar, say
from indexer.stores.postgres import Connection, locked
from indexer.stores.search import SearchServer

# A kill loses the work since the last checkpoint, and each leaves a core idle for seconds. Commits cost more,
# since they add up the word counts.
CHECKPOINT_SECONDS = 60.0
_COMMIT_SECONDS = 300.0
_PYTHON = "python"  # in place of a format


@dataclass
class IngestSummary:
    corpus: str
    added: int = 0  # files
    replaced: int = 0
    unchanged: int = 0  # their content was in the corpus already, or another worker loaded it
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
    options: ReadOptions,
    layout: Layout,
    *,
    prune: bool,
) -> IngestSummary:
    with _ingesting(db, search, name, options, layout) as job:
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
    options: ReadOptions,
    layout: Layout,
) -> IngestSummary:
    python_texts.check_texts(texts)
    with _ingesting(db, search, name, options, layout) as job:
        job.take_texts(texts, label)
    if job.failures:
        raise InputError(*job.failures)
    return job.summary


@contextmanager
def _ingesting(
    db: Connection, search: SearchServer, name: str, options: ReadOptions, layout: Layout
) -> Iterator["_Ingest"]:
    if options.format:
        format_named(options.format)
    if options.language:
        check_language(options.language)
    with ingesting(db, checked_name(name, "corpus")), joined(db, name) as crew:
        with locked(db, f"open.{name}"):
            corpus = open_corpus(db, search, name, layout)
        with reading(db, name):
            check_corpus(db, search, corpus, KEPT)
        ledger = Ledger(db, search, corpus, crew)
        ledger.give_up_streams()
        with closing(Pipeline(search, corpus)) as pipeline:
            yield _Ingest(ledger, PartWriter(ledger, pipeline, CHECKPOINT_SECONDS), name, options)
        in_vain = not holds_text(db, corpus) and not crew.others()
    if in_vain:
        with writing(db, name):
            if (now := find_corpus(db, name)) and not holds_text(db, now):
                drop_corpus(db, search, name)
    db.execute("ANALYZE (SKIP_LOCKED) word_count, document, page")


@dataclass(frozen=True)
class _Finished:
    """A file that waits for the next commit."""

    origin: Path | None  # None if it cannot be read again
    file: FileAtPath
    outcome: str  # the field of the summary that counts it


class _Ingest:
    def __init__(self, ledger: Ledger, writer: PartWriter, name: str, options: ReadOptions) -> None:
        self._ledger, self._crew, self._writer, self._options = ledger, ledger.crew, writer, options
        self.summary = IngestSummary(name)
        self.failures: list[str] = []
        self._finished: list[_Finished] = []
        self._loaded: dict[str, int] = {}  # versions read to their end and not yet committed, by digest
        self._passed: dict[Path, str] = {}  # files to come back to, each with the claim that was in the way
        self._versions: set[int] = set()  # of all the files that are done
        self._others: dict[int, str] = {}  # the other workers, as the last commit began
        self._last_commit = time.monotonic()

    def take_files(self, files: Sequence[Path], *, prune: bool) -> None:
        sizes = {path: path.stat().st_size if path.is_file() else 0 for path in files}
        shared = False
        with progress_bar("Ingesting", total=sum(sizes.values()) or None, unit="B") as bar:
            while True:
                for path in files:
                    start = bar.n
                    with self._noting_failure():
                        (self._take_stream if is_stream(path) else self._take_file)(path, bar.update)
                    bar.update(start + sizes[path] * (path not in self._passed) - bar.n)
                    if time.monotonic() - self._last_commit > self._crew.spaced(_COMMIT_SECONDS):
                        self._commit()
                self._commit(prune=prune and not self._passed, last=not self._passed)
                if not self._passed:
                    break
                if self._others and not shared:
                    say(f"Waiting for {len(self._passed):,} of the files, which others have: {self._names()}.")
                shared = True
                free = self._crew.wait_for_any(set(self._passed.values()))
                files = [path for path, claim in self._passed.items() if claim in free]
                for path in files:
                    del self._passed[path]
        self._settle()
        for machine, count in self._ledger.paths.unseen.items():
            say(
                f"Not pruned: {count:,} of the paths that {machine!r} recorded, since this machine may never have had "
                "them. Prune there; or, if it is gone or renamed, here with LITERALITY_MACHINE set to that name."
            )
        if shared and not self.failures:
            loaded = self.summary.added + self.summary.replaced
            say(f"All {len(sizes):,} files are committed. This worker added or replaced {loaded:,} of them.")

    def take_texts(self, texts: Iterable[Any], label: str | None) -> None:
        content = xxh3_128()
        records = python_texts.read_documents(texts, self._options.text_field, content.update)
        with self._noting_failure():
            self._take_once(python_texts.NAME, _PYTHON, records, content.hexdigest, "texts", label)
        self._commit(last=True)

    def _settle(self) -> None:
        """Wait for the pages that these files repeat, and that other workers have kept but not yet committed."""

        def owing() -> bool:
            return not self._versions.isdisjoint(self._ledger.repeats.owing())

        while owing():
            if self._others:
                say(f"Waiting for pages that these files share with those of others: {self._names()}.")
            self._crew.wait_while(self._others, owing)
            if owing():
                self._commit(last=True)

    def _names(self) -> str:
        return ", ".join(self._others.values())

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures.append(str(error))
            self.summary.failed += 1

    def _take_file(self, path: Path, on_progress: Callable[[int], None]) -> None:
        where, signature = ledger_path(path), signature_of(path)
        known, same = self._ledger.paths.known(where, signature)
        if known and same is known and self._as_asked(known.version):
            self.summary.unchanged += 1
            self._versions.add(known.version)
            return
        # Otherwise a worker that is slow to commit could put back what the file held before another read it.
        if not self._claim(path, where):
            return
        known, same = self._ledger.paths.known(where, signature)
        if same and self._as_asked(same.version):
            self._finish(path, where, signature, same.version, known, is_new=False)
            return
        # The name and size are alike on every machine, and spare the others from reading the file to learn its digest.
        if not self._claim(path, f"{signature.partition(':')[0]} {Path(where).name}"):
            return
        if not self._claim(path, digest := digest_of(path)):
            return
        if known:
            self._ledger.paths.refuse_namesake(known, path, digest)
        if version := self._held(digest):
            self._finish(path, where, signature, version, known, is_new=False)
            return
        with open_source(path, self._options.encoding, self._options.text_field, on_progress) as source:
            kind, records = self._read(source)
            version, flushed = self._begin(where, digest, kind)
            with self._giving_up_on_failure(version):
                self._load(path, kind, version, flushed, records)
                if signature_of(path) != signature:
                    raise InputError(f"{path} changed while it was being read. Run the command again.")
        self._loaded[digest] = version
        self._finish(path, where, signature, version, known, is_new=True)

    def _claim(self, path: Path, key: str) -> bool:
        if not (claimed := self._crew.claim(key)):
            self._passed[path] = key
        return claimed

    def _take_stream(self, path: Path, on_progress: Callable[[int], None]) -> None:
        content = xxh3_128()

        def on_content(data: memoryview) -> None:
            content.update(data)
            on_progress(len(data))

        with open_source(path, self._options.encoding, self._options.text_field, None, on_content) as source:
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
        version = self._ledger.begin(scheme, UNKNOWN_DIGEST, self._recorded(kind, scheme))
        with self._giving_up_on_failure(version):
            self._load(origin, kind, version, 0, records)
        digest = digest_so_far()
        where = f"{scheme}:{storable(label) if label else digest[:16]}"
        while not self._crew.claim(digest):
            self._commit()
            self._crew.wait_for_any([digest])
        if held := self._held(digest):
            self._ledger.give_up(version)
        else:
            self._ledger.set_digest(version, digest)
            self._loaded[digest] = version
        self._finish(None, where, "", held or version, self._ledger.paths.known(where, "")[0], is_new=not held)

    def _read(self, source: Source) -> tuple[str, Records]:
        known = format_of(source, self._options.format)
        return known.name, read_documents(source, known, whole_pages=self._options.whole_pages)

    def _held(self, digest: str) -> int | None:
        """The version that has this content, read as this run would read it."""
        version = self._loaded.get(digest) or self._ledger.committed(digest)
        return version if version and self._as_asked(version) else None

    def _as_asked(self, version: int) -> bool:
        """False if this run corrects how the file was read. Text that is valid UTF-8 needs no other encoding."""
        if not (options := self._ledger.options(version)):
            return False
        now, before = self._options, orjson.loads(options)
        known = READABLE.get(before.get("format"))
        return (
            now.format in (None, before.get("format"))
            and now.text_field in (None, before["text_field"])
            and (not before["encoding"] or now.encoding in (None, before["encoding"]))
            and now.language == before.get("language")
            and not (known and known.pages and now.whole_pages != before["whole_pages"])
            and not (known and known.crawl and now.keep_repeats != before["keep_repeats"])
        )

    def _recorded(self, kind: str, where: str) -> str:
        return orjson.dumps(asdict(replace(self._options, format=kind)) | {"name": Path(where).name}).decode()

    def _begin(self, where: str, digest: str, kind: str) -> tuple[int, int]:
        """An attempt that read the file in another way, or kept pages that are now repeats, is not resumed."""
        options = self._recorded(kind, where)
        if resumed := self._ledger.resume(digest, options):
            if self._options.keep_repeats or not self._ledger.repeats.overtaken(resumed[0]):
                return resumed
            self._ledger.give_up(resumed[0])
        return self._ledger.begin(where, digest, options), 0

    @contextmanager
    def _giving_up_on_failure(self, version: int) -> Iterator[None]:
        try:
            yield
        except InputError:
            self._ledger.give_up(version)
            raise

    def _load(self, origin: Path | str, kind: str, version: int, flushed: int, records: Records) -> None:
        if self._options.language:
            records = in_language(records, self._options.language)
        numbered = _numbered(records)
        if kind in READABLE and READABLE[kind].crawl:
            numbered = self._ledger.repeats.sift(numbered, version, keep=self._options.keep_repeats)
        self._writer.write(origin, version, flushed, numbered)

    def _finish(
        self, origin: Path | None, where: str, signature: str, version: int, before: FileAtPath | None, *, is_new: bool
    ) -> None:
        outcome = "replaced" if before and before.version != version else "added" if is_new else "unchanged"
        file = FileAtPath(where, signature, version, self._ledger.paths.machine)
        self._finished.append(_Finished(origin, file, outcome))

    def _commit(self, *, prune: bool = False, last: bool = False) -> None:
        self._others = self._crew.others()
        pruned, gone = self._writer.commit([each.file for each in self._finished], prune=prune, last=last)
        self._crew.release()
        counts = Counter(self._ledger.totals(list(self._loaded.values())) | {"pruned": pruned})
        for each in self._finished:
            if each.file.version not in gone:
                counts[each.outcome] += 1
                self._versions.add(each.file.version)
            elif each.origin:
                self._passed[each.origin] = ""  # which nobody claims
            else:
                counts["failed"] += 1
                self.failures.append(
                    "The corpus had this text, but another ingest has just replaced it. Send it again."
                )
        for name, count in counts.items():
            setattr(self.summary, name, getattr(self.summary, name) + count)
        self._ledger.purge(wait=last)
        self._finished, self._loaded, self._last_commit = [], {}, time.monotonic()


def _numbered(records: Records) -> Iterator[Numbered]:
    """A dropped document has a number too, which it takes up if it is indexed later."""
    number = 0
    for record in records:
        number += not isinstance(record, Skipped)
        yield number, record
