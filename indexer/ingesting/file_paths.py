"""Which version each path of a corpus holds.

A path names the same file on every machine that has it, but a machine may lack it, or have that file at another
path. So each records the machine that saw it last, and only a machine that would see it can say that it is gone.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from itertools import groupby
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from indexer.errors import InputError
from indexer.formats.fingerprints import changed_at, signature_of
from indexer.settings import machine_name
from indexer.stores.postgres import Connection, value

_COLUMNS = "p.path, p.signature, p.version_id, p.machine"


@dataclass(frozen=True)
class FileAtPath:
    path: str  # absolute; or, for what has no file, "stdin:" or "texts:" and a name
    signature: str  # changes whenever the file may have
    version: int
    machine: str


class FilePaths:
    def __init__(self, db: Connection, corpus: int) -> None:
        self._db, self._corpus, self.machine = db, corpus, machine_name()
        self.unseen: Counter[str] = Counter()  # by machine, the paths that the last pruning could not judge

    def known(self, path: str, signature: str) -> tuple[FileAtPath | None, FileAtPath | None]:
        """What this path holds; and the record of this very file, here or where another machine mounts it."""
        # The sum keeps the planner from reading all the corpus's paths in place of the index of signatures.
        query = f"""SELECT {_COLUMNS} FROM file_path p WHERE corpus_id = %(corpus)s AND path = %(path)s UNION ALL
                    SELECT {_COLUMNS} FROM file_path p
                    WHERE signature = %(signature)s AND machine <> %(machine)s AND corpus_id + 0 = %(corpus)s"""
        parameters = {"corpus": self._corpus, "path": path, "signature": signature or None, "machine": self.machine}
        rows = [FileAtPath(*row) for row in self._db.execute(query, parameters)]
        here = next((row for row in rows if row.path == path), None)
        same = (
            row
            for row in rows
            if row.signature == signature
            and (row.path == path or (basename(row.path) == basename(path) and not Path(row.path).exists()))
        )
        return here, next(same, None)

    def refuse_namesake(self, known: FileAtPath, path: Path, digest: str) -> None:
        """A file that last changed before another machine read something else at its path is a different file."""
        query = """SELECT min(started_at) FROM part p JOIN file_version v ON v.id = p.version_id
                   WHERE v.id = %s AND digest <> %s"""
        read_at = known.machine != self.machine and value(self._db, query, [known.version, digest])
        if read_at and changed_at(path) < read_at.timestamp():
            raise InputError(
                f"{path} is not the file that {known.machine!r} ingested from that path. To have both, give each "
                "machine's files a folder name of their own. To replace that one, `touch` this one and run again."
            )

    def record(self, files: Sequence[FileAtPath]) -> None:
        db, versions = self._db, [file.version for file in files]
        # A file that moved must not stay in the corpus under its old path once it changes at its new one.
        self._forget([row for row in self._missing("version_id = ANY(%s)", [versions]) if row.machine == self.machine])
        self._forget_namesakes(files)
        # Content that was read again, in another way, takes over every path that holds it.
        db.execute(
            """UPDATE file_path p SET version_id = new.id FROM file_version old, file_version new
               WHERE p.version_id = old.id AND new.id = ANY(%s) AND new.status = 'loading'
                 AND (old.corpus_id, old.digest) = (new.corpus_id, new.digest)""",
            [versions],
        )
        db.cursor().executemany(
            """INSERT INTO file_path (corpus_id, path, signature, version_id, machine) VALUES (%s, %s, %s, %s, %s)
               ON CONFLICT (corpus_id, path) DO UPDATE
               SET signature = excluded.signature, version_id = excluded.version_id, machine = excluded.machine""",
            [(self._corpus, *astuple(file)) for file in files],
        )

    def prune(self) -> int:
        """Forget the files that are no longer on disk, and return how many they were."""
        missing = self._missing("true", [])
        gone: list[FileAtPath] = []
        for (machine, folder), rows in groupby(sorted(missing, key=_place), _place):
            if machine == self.machine or self._shares(machine, folder):
                gone += rows
        files = {(row.signature, basename(row.path)) for row in gone}
        elsewhere = {row for row in missing if (row.signature, basename(row.path)) in files}
        self.unseen = Counter(row.machine for row in missing if row not in elsewhere)
        self._forget(list(elsewhere))
        return len(gone)

    def interrupted_and_gone(self) -> list[str]:
        """The paths that an ingest began and never committed, and that are no longer on disk."""
        query = "SELECT path FROM file_version WHERE corpus_id = %s AND status = 'loading' AND path LIKE '/%%'"
        return [path for (path,) in self._db.execute(query, [self._corpus]) if not Path(path).exists()]

    def rename_versions(self) -> None:
        """Each version goes by one of the paths that hold it."""
        self._db.execute(
            """UPDATE file_version v SET path = p.path FROM file_path p
               WHERE p.version_id = v.id AND v.corpus_id = %s
                 AND NOT EXISTS (SELECT FROM file_path WHERE version_id = v.id AND path = v.path)""",
            [self._corpus],
        )

    def _forget_namesakes(self, files: Sequence[FileAtPath]) -> None:
        """When a file changes, its old text must not stay in the corpus under another machine's path for it."""
        query = """SELECT version_id, path FROM unnest(%s::text[], %s::bigint[]) AS new (path, version)
                   JOIN file_path USING (path) WHERE corpus_id = %s AND version_id <> version"""
        parameters = [[file.path for file in files], [file.version for file in files], self._corpus]
        if old := {(version, basename(path)) for version, path in self._db.execute(query, parameters, prepare=False)}:
            rows = self._missing("version_id = ANY(%s) AND machine <> %s", [[each[0] for each in old], self.machine])
            self._forget([row for row in rows if (row.version, basename(row.path)) in old])

    def _shares(self, machine: str, folder: str) -> bool:
        """Whether that machine's folder is this one's too, as shown by a file that both see in it."""
        if not Path(folder).exists():
            return False
        query = "SELECT path, signature FROM file_path WHERE corpus_id = %s AND machine = %s AND starts_with(path, %s)"
        for path, signature in self._db.execute(query, [self._corpus, machine, folder.rstrip("/") + "/"]):
            with suppress(InputError):
                if dirname(path) == folder and signature_of(Path(path)) == signature:
                    return True
        return False

    def _missing(self, condition: str, parameters: Sequence[Any]) -> list[FileAtPath]:
        query = f"SELECT {_COLUMNS} FROM file_path p WHERE corpus_id = %s AND path LIKE '/%%' AND {condition}"
        rows = self._db.execute(query, [self._corpus, *parameters], prepare=False)
        return [FileAtPath(*row) for row in rows if not Path(row[0]).exists()]

    def _forget(self, files: Sequence[FileAtPath]) -> None:
        if files:
            query = "DELETE FROM file_path WHERE corpus_id = %s AND path = ANY(%s)"
            self._db.execute(query, [self._corpus, [file.path for file in files]])


def _place(file: FileAtPath) -> tuple[str, str]:
    return file.machine, dirname(file.path)
