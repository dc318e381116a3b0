"""The kinds of column and table that recur."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    ForeignKey,
    Identity,
    MetaData,
    Table,
    Text,
    func,
)

metadata = MetaData()

# Words are compared by their bytes, which is fast, and the same on every server.
Word = Text(collation="C")


def serial_id() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def counter(name: str) -> Column[int]:
    return required(name, BigInteger, server_default="0")


def now(name: str) -> Column[Any]:
    return required(name, DateTime(timezone=True), server_default=func.now())


def belongs_to(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def named(table: str, *columns: Column[Any]) -> Table:
    return Table(table, metadata, serial_id(), required("name", Text, unique=True), *columns, now("created_at"))
