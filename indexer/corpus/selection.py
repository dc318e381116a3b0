"""Narrowing a corpus to the documents whose fields meet some conditions, or to a random share of its passages.

Postgres knows the fields and the search server the passages, so the documents travel from one to the other
as a bitmap: a million of them take 170 kB, however they are scattered.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from indexer.corpus.conditions import Condition, Where, conditions_of
from indexer.corpus.corpora import Corpus
from indexer.corpus.passage_index import in_parts
from indexer.errors import InputError
from indexer.progress import say
from indexer.stores.postgres import Connection
from indexer.stores.search import Json

_DOCUMENTS = """document d JOIN file_version v ON v.id = d.version_id AND v.status = 'committed'
                AND v.corpus_id = %(corpus)s"""
_OWN_FIELDS = {"id": "d.id", "title": "d.title", "url": "d.url", "file": "v.path"}
_MOST_FIELDS_LISTED = 50

# Python and Postgres read these alike.
_NUMBER = r"^[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([eE][-+]?[0-9]{1,3})?$"
_STORED_DATE = r"^[0-9]{4}[-/](0[1-9]|1[0-2])($|[-/][0-3][0-9]($|[T ]))"
_TYPED_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[Tt ]([\d:.]+))?)?)?", re.ASCII)

# Six documents a character, from "0" up, so that the script looks one up without decoding any.
_IS_MARKED = """
    def file = params.files[Long.toString(doc['part'].value)];
    String marks = file == null ? '' : params.marks[file];
    long number = doc['document'].value;
    int six = number / 6 < marks.length() ? (int) marks.charAt((int) (number / 6)) - 48 : 0;
    return ((six >> (int) (number % 6)) & 1) == 1;
"""
# Copies of a passage share their hash, so their places are stirred in. Their parts depend on the ingest's timing.
_IS_DRAWN = """
    if (doc['place'].size() == 0) return false;
    long x = doc['sample'].value + 1000003L * doc['place'].value;
    x = (x ^ (x >>> 30)) * -4658895280553007687L;
    x = (x ^ (x >>> 27)) * -7723592293110705685L;
    return (x ^ (x >>> 31)) >>> 32 < params.below;
"""


def documents_filter(db: Connection, corpus: Corpus, where: Where) -> Json:
    """Matches the passages and seams of the documents that meet every condition."""
    query = _Query(db, corpus)
    conditions = conditions_of(where)
    by_file = db.cursor(binary=True).stream(
        f"""SELECT array(SELECT id FROM part WHERE version_id = files.id), documents, numbers
            FROM (SELECT v.id, count(*) AS documents,
                         string_agg(int8send(d.number), '') FILTER (WHERE {query.meets(conditions)}) AS numbers
                  FROM {_DOCUMENTS} GROUP BY v.id) files
            WHERE numbers IS NOT NULL ORDER BY id""",
        query.parameters,
    )
    whole: list[int] = []
    files: dict[int, int] = {}
    marks: list[str] = []
    for parts, documents, packed in by_file:
        if len(numbers := np.frombuffer(packed, ">i8")) == documents:
            whole += parts
        else:
            files |= dict.fromkeys(parts, len(marks))
            marks.append((np.bincount(numbers // 6, 1 << numbers % 6) + 48).astype(np.uint8).tobytes().decode())
    chosen = [in_parts(whole)] if whole else []
    if files:
        marked = _script(_IS_MARKED, files={str(part): file for part, file in files.items()}, marks=marks)
        chosen.append({"bool": {"filter": [in_parts(list(files)), marked]}})
    if not chosen:
        examples = " ".join(query.examples(field) for field in dict.fromkeys(each.field for each in conditions))
        say(f"No document of {corpus.name!r} has {' and '.join(each.text for each in conditions):.200}. {examples}")
    return {"bool": {"should": chosen}} if chosen else {"match_none": {}}


def random_share(share: float) -> Json:
    """Matches each passage with this chance, apart from every other, its own copies included. Not for counts."""
    return _script(_IS_DRAWN, below=round(share * 2**32))


def field_values(db: Connection, corpus: Corpus, field: str, where: Where | None, most: int) -> list[str | None]:
    """One value for each group of documents that `field=value` would select, in order. Dates go by their year."""
    query = _Query(db, corpus)
    text = query.text(field)
    rows = db.execute(
        f"""SELECT min(value COLLATE "C")
            FROM (SELECT CASE WHEN {_date(text)} IS NULL THEN {text} ELSE left({text}, 4) END AS value
                  FROM {_DOCUMENTS} WHERE {query.meets(conditions_of(where))}) documents
            GROUP BY {_number("value")}, CASE WHEN {_number("value")} IS NULL THEN lower(value) END
            ORDER BY {_number("value")}, min(lower(value) COLLATE "C") LIMIT {query.bound(most + 1)}""",
        query.parameters,
    ).fetchall()
    if len(rows) > most:
        raise InputError(f"The field {field!r} has over {most} values in {corpus.name!r}. Choose some with --where.")
    return [value for (value,) in rows]


def _script(source: str, **parameters: Any) -> Json:
    return {"script": {"script": {"source": source, "params": parameters}}}


def _number(text: str) -> str:
    return f"(CASE WHEN {text} ~ '{_NUMBER}' THEN {text}::numeric END)"


def _date(text: str) -> str:
    return f"""(CASE WHEN {text} ~ '{_STORED_DATE}' THEN translate({text}, '/ ', '-T') END COLLATE "C")"""


def _date_prefix(value: str) -> str | None:
    if not (date := _TYPED_DATE.fullmatch(value)):
        return None
    return "-".join(part.zfill(2) for part in date.groups()[:3] if part) + (f"T{date[4]}" if date[4] else "")


class _Query:
    """Writes the SQL of conditions. Whatever a user typed goes into `parameters`, never into the SQL."""

    def __init__(self, db: Connection, corpus: Corpus) -> None:
        self._db, self._corpus = db, corpus
        self.parameters: dict[str, Any] = {"corpus": corpus.id}
        keys = f"SELECT DISTINCT jsonb_object_keys(d.fields) FROM {_DOCUMENTS}"
        self._fields = sorted(key for (key,) in db.execute(keys, self.parameters))

    def bound(self, value: Any) -> str:
        self.parameters[name := f"p{len(self.parameters)}"] = value
        return f"%({name})s"

    def text(self, field: str) -> str:
        """The field's value, or NULL. Files may differ in how they capitalise its name."""
        wanted = field.strip().casefold()
        if keys := [f"d.fields ->> {self.bound(key)}" for key in self._fields if key.strip().casefold() == wanted]:
            return f"nullif(btrim(coalesce({', '.join(keys)})), '')"
        if wanted in _OWN_FIELDS:
            return _OWN_FIELDS[wanted]
        known = list(dict.fromkeys([*_OWN_FIELDS, *self._fields]))
        listed = ", ".join(name if name.isprintable() else repr(name) for name in known[:_MOST_FIELDS_LISTED])
        raise InputError(
            f"The documents of {self._corpus.name!r} have no field {field!r:.80}. "
            f"They have: {listed}{' and more' * (len(known) > _MOST_FIELDS_LISTED)}."
        )

    def meets(self, conditions: Sequence[Condition]) -> str:
        return " AND ".join(map(self._meets, conditions)) or "true"

    def examples(self, field: str) -> str:
        text = self.text(field)
        rows = self._db.execute(
            f"""SELECT DISTINCT value FROM (SELECT left({text}, 80) AS value FROM {_DOCUMENTS}
                                            WHERE {text} IS NOT NULL LIMIT 10000) some_of ORDER BY 1 LIMIT 3""",
            self.parameters,
        ).fetchall()
        return f"Values of {field}: {', '.join(repr(value) for (value,) in rows) or 'none'}{', …' * (len(rows) == 3)}"

    def _meets(self, condition: Condition) -> str:
        text = self.text(condition.field)
        values = [value.strip() for value in condition.values if value is not None]
        patterns = list(condition.patterns)
        if text == _OWN_FIELDS["file"]:  # which goes by its name alone, too
            patterns += [("", f"/{first}", *rest) for first, *rest in (*patterns, *([value] for value in values))]
        likes = ["%".join(re.sub(r"[\\%_]", r"\\\g<0>", piece) for piece in pattern) for pattern in patterns]
        numbers = [Decimal(value) for value in values if re.match(_NUMBER, value)]
        dates = [f"{prefix}%" for prefix in map(_date_prefix, values) if prefix]
        ways = [" AND ".join(self._compares(text, *bound) for bound in bounds) for bounds in condition.ranges]
        if None in condition.values:
            ways.append(f"{text} IS NULL")
        if values:
            ways.append(f"lower({text}) IN (SELECT lower(unnest({self.bound(values)}::text[])))")
        if numbers:
            ways.append(f"{_number(text)} IN (SELECT unnest({self.bound(numbers)}::numeric[]))")
        if dates:
            ways.append(f"{_date(text)} LIKE ANY({self.bound(dates)}::text[])")
        if likes:
            ways.append(f"{text} ILIKE ANY({self.bound(likes)}::text[])")
        return f"(({' OR '.join(ways) or 'false'}) IS {'NOT ' * condition.negated}TRUE)"

    def _compares(self, text: str, operator: str, value: str) -> str:
        """As numbers, or as dates cut to the same precision, so that `date <= 2012` takes in all of 2012."""
        assert operator in ("<", "<=", ">", ">=")
        ways = []
        if re.match(_NUMBER, value):
            ways.append(f"{_number(text)} {operator} {self.bound(Decimal(value))}")
        if prefix := _date_prefix(value):
            ways.append(f"left({_date(text)}, {len(prefix)}) {operator} {self.bound(prefix)}")
        if not ways:
            ways.append(f'lower({text}) COLLATE "C" {operator} lower({self.bound(value)}::text)')
        return f"({' OR '.join(ways)})"
