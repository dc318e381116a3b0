"""A corpus in Parquet: one document a row."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from indexer.errors import InputError
from indexer.formats.corpus.fields import MAX_RECORD_BYTES, document_of, no_text_field, text_key
from indexer.formats.files import damaged, is_stream
from indexer.formats.records import Document, Skipped, oversized, unless_mostly_bad
from indexer.formats.source import Source

OPENING = r"PAR1"
_BATCH_ROWS = 1024
_BATCH_BYTES = 64_000_000


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    return unless_mostly_bad(_documents(source), source.path, "Name a column of strings with --text-field.")


def _documents(source: Source) -> Iterator[Document | Skipped]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with _seekable(source) as file:
        try:
            yield from _rows(ParquetFile(file, buffer_size=1 << 20, pre_buffer=False), source)
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise damaged(source.path, error) from error


@contextmanager
def _seekable(source: Source) -> Iterator[BinaryIO]:
    """Parquet is read from its end, so a pipe or a compressed file is first copied to disk."""
    if not is_stream(source.path):
        with source.path.open("rb") as file:
            if file.peek().startswith(OPENING.encode()):
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        try:
            shutil.copyfileobj(source.stream, copy)
        except OSError as error:
            raise InputError(f"Cannot copy {source.path} ({error.strerror}). Set TMPDIR to a larger disk.") from error
        yield copy


def _rows(table: Any, source: Source) -> Iterator[Document | Skipped]:
    from pyarrow import types

    # Lists, structures, images and sound are not read at all.
    unread = (types.is_nested, types.is_binary, types.is_large_binary)
    columns = [each.name for each in table.schema_arrow if not any(test(each.type) for test in unread)]
    key = text_key(dict.fromkeys(columns), source.text_field)
    if key is None:
        raise InputError(f"{source.path}: {no_text_field(dict.fromkeys(columns), source.text_field)}.")
    done = 0
    for index in range(table.num_row_groups):
        group = table.metadata.row_group(index)
        chunks = [chunk for chunk in map(group.column, range(group.num_columns)) if chunk.path_in_schema in columns]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        if size > MAX_RECORD_BYTES * group.num_rows:
            yield from (oversized(done + row, MAX_RECORD_BYTES, "row") for row in range(1, group.num_rows + 1))
            done += group.num_rows
            continue
        row_bytes = size // max(group.num_rows, 1) + sum(map(_dictionary_bytes, chunks))
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // (row_bytes + 1)))
        for batch in table.iter_batches(rows, [index], columns, use_threads=False):
            too_large = batch.nbytes > MAX_RECORD_BYTES and rows == 1
            for record in [None] if too_large else _records(batch):
                done += 1
                yield document_of(done, record, key, "row") if record else oversized(done, MAX_RECORD_BYTES, "row")


def _dictionary_bytes(chunk: Any) -> int:
    """About how large a value can be that is stored once, and that every row of a batch may then repeat."""
    if not chunk.has_dictionary_page or chunk.physical_type != "BYTE_ARRAY":
        return 0
    stored = max(0, chunk.data_page_offset - chunk.dictionary_page_offset)
    return stored * chunk.total_uncompressed_size // max(chunk.total_compressed_size, 1)


def _records(batch: Any) -> list[dict[str, Any]]:
    from pyarrow import types

    # Python's own times cannot hold nanoseconds.
    values = [
        (each.cast("string") if types.is_timestamp(each.type) or types.is_time(each.type) else each).to_pylist()
        for each in batch.columns
    ]
    names = batch.schema.names
    return [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
