"""Running the user's own SQL, and the analyses that ship in sql/analyses."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

from indexer.errors import InputError
from indexer.names import free_name, unknown
from indexer.progress import say
from indexer.stores.postgres import SCHEMA, Connection, shipped, value

_ROWS_AT_ONCE = 1000 if psycopg.capabilities.has_stream_chunked() else 1
_SETTING = re.compile(r"\bsetting\('(\w+)', (?:'([^']*)')?", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    columns: list[str]  # none for a statement that returns no rows
    rows: Iterator[dict[str, Any]]
    status: str | None = None  # of a statement that was not streamed, such as "DELETE 3"


@dataclass(frozen=True)
class Analysis:
    name: str
    about: str
    settings: dict[str, str | None]  # each with its default
    query: str


def analyses() -> list[Analysis]:
    texts = {path.stem: path.read_text("utf-8") for path in sorted((shipped("sql") / "analyses").glob("*.sql"))}
    return [
        Analysis(name, text.partition("\n")[0].removeprefix("-- "), _settings_of(text), text)
        for name, text in texts.items()
    ]


def find_analysis(name: str) -> Analysis:
    found = {analysis.name: analysis for analysis in analyses()}
    if (plain := name.removesuffix(".sql").replace("-", "_")) not in found:
        raise unknown(name, "analysis", [*found])
    return found[plain]


@contextmanager
def answered(
    db: Connection, query: str, parameters: Sequence[Any] | None, settings: Mapping[str, object], *, write: bool
) -> Iterator[Answer]:
    """The rows of a query that reads and has no parameters are fetched as they are asked for."""
    _check(query, settings)
    try:
        with ExitStack() as stack:
            db.add_notice_handler(_tell)
            stack.callback(db.remove_notice_handler, _tell)
            if write:
                stack.callback(db.close)  # whatever it set must not reach the connection's next user
            else:
                stack.enter_context(_read_only(db))
            for name, given in settings.items():
                db.execute("SELECT set_config(%s, %s, %s)", [f"{SCHEMA}.{name}", str(given), not write])
            cursor = db.cursor()
            cursor.adapters.register_loader("numeric", _NumberLoader)
            cursor.adapters.register_loader("bytea", TextLoader)
            if not write and parameters is None and (names := _described(db, query)):
                stream: Any = cursor.stream(query, size=_ROWS_AT_ONCE)
                yield _answer(names, stack.enter_context(closing(stream)))
                return
            # A prepared query is one statement, so it cannot end the transaction and go on.
            cursor.execute(query, parameters, prepare=not write)
            while cursor.nextset():
                pass
            if db.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS and write:
                raise InputError("The statements have a BEGIN and no COMMIT, so what follows it was undone.")
            names = [column.name for column in cursor.description or ()]
            yield _answer(names, cursor if names else (), cursor.statusmessage)
    except psycopg.Error as error:
        if db.broken:
            raise
        raise InputError(f"The query failed: {error}{_repair(error, write)}") from None


def _tell(notice: errors.Diagnostic) -> None:
    say(str(notice.message_primary))


def _check(query: str, settings: Mapping[str, object]) -> None:
    if not query.strip():
        raise InputError('The query is empty. Try "SELECT * FROM phrases".')
    if re.search("[\0\ud800-\udfff]", "".join([query, *map(str, settings.values())])):
        raise InputError("The query has bytes that are not text. Write it in UTF-8.")
    known = _settings_of(query)
    for name in settings.keys() - known.keys():
        raise unknown(name, "setting of this query", [*known])


def _settings_of(query: str) -> dict[str, str | None]:
    return {found[1]: found[2] for found in _SETTING.finditer(query)}


@contextmanager
def _read_only(db: Connection) -> Iterator[None]:
    with db.transaction(force_rollback=True):
        db.execute("SET TRANSACTION READ ONLY")
        # A superuser, as the local role is, could still write the server's files and end its sessions.
        if value(db, "SHOW is_superuser") == "on":
            db.execute("SET LOCAL ROLE pg_read_all_data")
        yield


def _described(db: Connection, query: str) -> list[str]:
    """The names of a query's columns, which a stream with no rows would never tell."""
    parsed = db.pgconn.prepare(b"", query.encode())
    if parsed.status == psycopg.pq.ExecStatus.FATAL_ERROR:
        raise errors.error_from_result(parsed)
    described = db.pgconn.describe_prepared(b"")
    if not described.nfields and re.match(r"(\s|--.*\n)*copy\b", query, re.IGNORECASE):
        raise InputError("For COPY, use psql. To save a query's rows, add --csv or --output FILE.")
    return [(described.fname(number) or b"").decode() for number in range(described.nfields)]


def _answer(names: Sequence[str], rows: Iterable[Sequence[Any]], status: str | None = None) -> Answer:
    """Of columns with one name, such as `count`, the later ones become `count_2` and so on."""
    columns: list[str] = []
    for name in names:
        columns.append(free_name(name, {*names, *columns}) if name in columns else name)
    return Answer(columns, (dict(zip(columns, row, strict=True)) for row in rows), status)


def _repair(error: psycopg.Error, write: bool) -> str:
    refused = isinstance(error, errors.ReadOnlySqlTransaction | errors.InsufficientPrivilege)
    if not write and (refused or isinstance(error, errors.ActiveSqlTransaction) or "multiple commands" in str(error)):
        return "\nA query is one statement that only reads, unless you add --write."
    if isinstance(error, errors.UndefinedTable):
        return "\nThe views include phrases, scores, studies, scored_occurrences and discoveries: see docs/sql.md."
    return ""


class _NumberLoader(Loader):
    """Sums and rounded values are `numeric`. As Decimals they would be text to JSON, and objects to pandas."""

    def load(self, data: Buffer) -> int | float | Decimal:
        text = bytes(data).decode()
        if not text.removeprefix("-").isdigit():
            return float(text)
        return int(text) if len(text) < 19 else Decimal(text)
