"""Writing documents as the ledger's parts, with a checkpoint now and then."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from indexer.formats.records import Document, Dropped, Skipped
from indexer.formats.skips import SkipCounter
from indexer.ingesting.file_paths import FileAtPath
from indexer.ingesting.ledger import Ledger, Part
from indexer.ingesting.pipeline import Pipeline
from indexer.ingesting.repeats import Numbered
from indexer.text.passages import Section, stretches

_MAX_ROWS_HELD = 200_000
_MAX_FIELD_BYTES_HELD = 100_000_000


class PartWriter:
    def __init__(self, ledger: Ledger, pipeline: Pipeline, checkpoint_seconds: float) -> None:
        self._ledger, self._pipeline, self._checkpoint_seconds = ledger, pipeline, checkpoint_seconds
        self._parts: list[Part] = []
        self._rows_held = self._bytes_held = 0
        self._last_checkpoint = time.monotonic()

    def write(self, origin: Path | str, version: int, flushed: int, records: Iterable[Numbered]) -> None:
        """Write a version, less the first `flushed` sections, which an earlier attempt wrote."""
        sections, boilerplate, skips = 0, 0, SkipCounter(origin)
        for number, record in records:
            if isinstance(record, Skipped):
                self._part_of(version).skipped.append(record)
                self._rows_held += 1
                skips.note(record)
            elif isinstance(record, Dropped):
                boilerplate += record.document.boilerplate_words
                self._part_of(version).dropped.append(
                    (*self._row(number, record.document), record.reason, record.words)
                )
            else:
                boilerplate += record.boilerplate_words
                for text, start, end in stretches(record.text):
                    if (sections := sections + 1) <= flushed:
                        continue
                    part = self._part_of(version)
                    part.sections += 1
                    if start == 0:
                        part.documents.append(self._row(number, record))
                    self._pipeline.add(part, Section(part.id, sections, number, text, start, end))
                    self._checkpoint_if_due()
                continue
            self._checkpoint_if_due()
        if boilerplate:
            self._ledger.set_boilerplate(version, boilerplate)

    def commit(self, files: Sequence[FileAtPath], *, prune: bool, last: bool) -> tuple[int, set[int]]:
        """As `Ledger.commit`, once all that was written is flushed."""
        self._checkpoint()
        return self._ledger.commit(files, self._write_orphans, self._pipeline.pairs, prune=prune, last=last)

    def _write_orphans(self, orphans: Iterable[tuple[int, int, list[str]]]) -> list[Part]:
        sections = 0
        for version, number, chunks in orphans:
            part = self._part_of(version)
            part.adopted += 1
            for stretch in stretches(chunks):
                self._pipeline.add(part, Section(part.id, sections := sections + 1, number, *stretch))
        self._pipeline.drain()
        adopted, self._parts = self._parts, []
        return adopted

    def _row(self, number: int, document: Document) -> tuple[Any, ...]:
        fields = orjson.dumps(document.fields).decode()
        self._rows_held += 1
        self._bytes_held += len(fields) + len(document.title or "")
        return number, document.id, document.title, document.url, fields

    def _part_of(self, version: int) -> Part:
        if not self._parts or self._parts[-1].version != version:
            self._parts.append(self._ledger.open_part(version))
        return self._parts[-1]

    def _checkpoint_if_due(self) -> None:
        full = self._rows_held > _MAX_ROWS_HELD or self._bytes_held > _MAX_FIELD_BYTES_HELD
        if full or time.monotonic() - self._last_checkpoint > self._ledger.crew.spaced(self._checkpoint_seconds):
            self._checkpoint()

    def _checkpoint(self) -> None:
        if self._parts:
            self._pipeline.drain()
            self._ledger.checkpoint(self._parts, self._pipeline.pairs)
        self._parts, self._rows_held, self._bytes_held, self._last_checkpoint = [], 0, 0, time.monotonic()
