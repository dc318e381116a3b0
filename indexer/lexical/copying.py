"""Streaming a file's records into Postgres in bounded batches, with the skipped ones listed beside them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from indexer.formats.records import Skipped
from indexer.formats.skips import SkipCounter
from indexer.progress import progress_bar
from indexer.stores.postgres import Connection

Record = TypeVar("Record")
Rows = Sequence[Sequence[Any]]

_BATCH_SIZE = 1_500_000  # in characters or bytes; the tokeniser needs some 30 times that
_ROW_OVERHEAD = 100


@dataclass(frozen=True)
class Target:
    table: str
    columns: Mapping[str, str]  # each with its type


Copy = Callable[[Target, Rows], None]


@contextmanager
def background_copy(db: Connection) -> Iterator[Copy]:
    """COPY each batch while the caller prepares the next. The caller leaves the connection alone meanwhile.

    One long COPY would overlap the two as well, but libpq would buffer all that the server had yet to take.
    """
    pending: list[Future[None]] = []

    def copy(target: Target, rows: Rows) -> None:
        if rows:
            wait()
            pending.append(thread.submit(_copy, db, target, rows))

    def wait() -> None:
        while pending:
            pending.pop().result()

    with ThreadPoolExecutor(1) as thread:
        yield copy
        wait()


def _copy(db: Connection, target: Target, rows: Rows) -> None:
    with db.cursor().copy(f"COPY {target.table} ({', '.join(target.columns)}) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(list(target.columns.values()))
        for row in rows:
            copy.write_row(row)


def batches(
    records: Iterable[Record | Skipped],
    size: Callable[[Record], int],
    copy: Copy,
    skips: SkipCounter,
    owner: tuple[Literal["file_id", "set_id"], int],
) -> Iterator[list[Record]]:
    """The sound records. The skipped ones are noted, and copied to `skipped_entry` under their owner."""
    column, owner_id = owner
    target = Target("skipped_entry", {column: "int8", "position": "int8", "reason": "text"})
    remaining, full = iter(records), True
    with progress_bar(f"Loading {Path(skips.path).name}", total=None, unit=" records") as bar:
        while full:
            batch, skipped, filled = [], [], 0
            for record in remaining:
                if isinstance(record, Skipped):
                    skips.note(record)
                    skipped.append((owner_id, record.position, record.reason))
                else:
                    batch.append(record)
                    filled += size(record)
                if (filled := filled + _ROW_OVERHEAD) >= _BATCH_SIZE:
                    break
            full = filled >= _BATCH_SIZE
            copy(target, skipped)
            bar.update(len(batch))
            yield batch
