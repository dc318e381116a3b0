"""The backup file: a zip of a manifest, Postgres's dump, and each corpus's passages as JSON Lines."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import orjson
import zstandard

from indexer.atomic import whole_or_absent
from indexer.corpus.passage_index import MAPPING_VERSION
from indexer.errors import InputError
from indexer.stores.postgres import known_revisions
from indexer.text.tokens import TOKENISER_VERSION

# Raise it when an older Literality would misread the file. New tables need no new format.
FORMAT = 1
MANIFEST = "literality-backup.json"
DUMP = "postgres.dump.zst"


@dataclass(frozen=True)
class BackupSummary:
    made_at: str
    corpora: list[str]
    words: int
    saved_scores: int


def passages_member(corpus_id: int) -> str:
    return f"passages/{corpus_id}.jsonl.zst"


@contextmanager
def new_backup(path: Path, schema: str, summary: BackupSummary) -> Iterator[ZipFile]:
    """An archive to add members to. It takes the place of an earlier backup only once it is whole."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_backup(path))):
        raise InputError(f"{path} exists and is not a backup, so it was left as it is. Name another file.")
    with whole_or_absent(path, mode=0o600) as temporary, ZipFile(temporary, "w") as archive:
        yield archive
        manifest = {
            "format": FORMAT,
            "schema": schema,
            "tokeniser": TOKENISER_VERSION,
            "mapping": MAPPING_VERSION,
            "members": archive.namelist(),
            "summary": asdict(summary),
        }
        archive.writestr(MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))


@contextmanager
def new_member(archive: ZipFile, name: str) -> Iterator[IO[bytes]]:
    with archive.open(name, "w", force_zip64=True) as member:
        with zstandard.ZstdCompressor(threads=1, write_checksum=True).stream_writer(member) as compressed:
            yield compressed


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[ZipFile, BackupSummary]]:
    """The archive, once every byte of it has passed its checksum and this version is known to understand it."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one that `literality backup` wrote.")
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(ZipFile(path))
            summary = _verified(archive, path)
        except InputError:
            raise
        except PermissionError:
            raise InputError(f"This account may not read {path}. Have its owner hand it over with chown.") from None
        except Exception as error:  # zipfile has a different exception for each field that can be damaged
            raise InputError(
                f"{path} is not a Literality backup, or is truncated or corrupt ({error}). "
                "Nothing was changed. Copy it again, or use another backup."
            ) from None
        yield archive, summary


@contextmanager
def open_member(archive: ZipFile, name: str) -> Iterator[IO[bytes]]:
    with archive.open(name) as member, zstandard.ZstdDecompressor().stream_reader(member) as content:
        yield io.BufferedReader(content)


def _verified(archive: ZipFile, path: Path) -> BackupSummary:
    manifest = orjson.loads(archive.read(MANIFEST))
    if (
        manifest["format"] > FORMAT
        or manifest["schema"] not in known_revisions()
        or manifest["tokeniser"] > TOKENISER_VERSION
        or manifest["mapping"] > MAPPING_VERSION
    ):
        raise InputError(f"{path} was made by a newer Literality. Nothing was changed. Install that to restore it.")
    if lost := set(manifest["members"]) - set(archive.namelist()):
        raise ValueError(f"it lacks {min(lost)}")
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} fails its checksum")
    return BackupSummary(**manifest["summary"])


def _is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except Exception:
        return False
