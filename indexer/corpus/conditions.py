"""Conditions on documents' fields, as people type them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from indexer.errors import InputError

# Typed conditions, or values by field. A document must meet them all.
Where = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]

MAX_CHARACTERS = 100_000
MAX_CONDITIONS = 50
_FORMS = "year=2012, 'year >= 2010', year=2010..2014, genre=news,blog, date=2012-03 or 'title contains war'"

_QUOTED = re.compile(r"""(?:^|(?<=[\s=<>~,(\[.]))(?:"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)(?=$|[\s=!<>~,)\].])""")
_SYMBOL = re.compile(r"!=|<>|!~|<=|>=|=>|=<|==|[=<>~≠≤≥]")
_WORD = re.compile(r"\s(?:not\s+)?(?:contains|between|in)(?=[\s(\[])", re.IGNORECASE)
_JOINT = re.compile(r"\s(and|or|&&?)\s", re.IGNORECASE)
_SPELLINGS = {"==": "=", "in": "=", "~": "contains", "≥": ">=", "=>": ">=", "≤": "<=", "=<": "<="}
_NEGATIONS = {"!=": "=", "<>": "=", "≠": "=", "!~": "contains"}
_RANGE = re.compile(r"\.\.|(?<=^\d{4})\s*[-–]\s*(?=\d{4}$)")
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{4}")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")


@dataclass(frozen=True)
class Condition:
    """A field meets it by having one of the values, fitting one of the patterns or lying in one of the ranges."""

    field: str
    text: str  # in one spelling, for labels and saved studies
    values: tuple[str | None, ...] = ()  # None, for a document that lacks the field
    patterns: tuple[tuple[str, ...], ...] = ()  # each is the pieces that lie between its wildcards
    ranges: tuple[tuple[tuple[str, str], ...], ...] = ()  # each is its bounds, such as (">=", "2010")
    negated: bool = False


def conditions_of(where: Where | None) -> list[Condition]:
    conditions = [
        condition
        for given in _each(where)
        for condition in (map(_parsed, _split(given)) if isinstance(given, str) else map(_valued, given.items()))
    ]
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(f"Give at most {MAX_CONDITIONS} conditions. One may list many values: id=3,7,12.")
    return conditions


def both(where: Where | None, more: Where | None) -> list[str | Mapping[str, Any]]:
    return [*_each(where), *_each(more)]


def spelled(where: Where | None) -> tuple[str, ...]:
    return tuple(condition.text for condition in conditions_of(where))


def _each(where: Where | None) -> list[str | Mapping[str, Any]]:
    each: list[Any] = [] if where is None else list(where) if isinstance(where, list | tuple) else [where]
    if not all(isinstance(given, str | Mapping) for given in each):
        raise InputError(f"`where` takes a condition, a list of them, or a dict of values by field, not {where!r:.80}.")
    return each


def _listed(value: Any) -> tuple[str | None, ...]:
    several = isinstance(value, Collection) and not isinstance(value, str | bytes)
    return tuple(None if each is None else _checked(str(each)) for each in (value if several else [value]))


def _valued(pair: tuple[str, Any]) -> Condition:
    field, values = str(pair[0]), _listed(pair[1])
    typed = ('""' if each is None else each if each.isalnum() else f'"{each}"' for each in values)
    return Condition(field, f"{field.strip().lower()}={','.join(typed)}", values)


def _checked(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A condition has at most {MAX_CHARACTERS:,} characters; this one has {len(text):,}.")
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"The condition {text!a:.80} has bytes that are not text. Use a UTF-8 locale.")
    return text


def _masked(text: str) -> str:
    """The same length, with nothing in quotes that could be taken for syntax."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


def _cut(text: str, separator: re.Pattern[str] | str) -> list[str]:
    edges = [0, *(edge for found in re.finditer(separator, _masked(text)) for edge in found.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _unquoted(text: str) -> str:
    return text[1:-1] if _QUOTED.fullmatch(text) else text


def _operator(masked: str) -> re.Match[str] | None:
    """A symbol wins over a word, which may be part of a field's name: `born in=Ohio`."""
    return _SYMBOL.search(masked) or _WORD.search(masked)


def _split(text: str) -> Iterator[str]:
    """At each `and` that opens another condition, so not in `title contains war and peace`."""
    masked, start = _masked(_checked(text)), 0
    joints = list(_JOINT.finditer(masked))
    for joint, end in zip(joints, [*(each.start() for each in joints[1:]), len(text)], strict=False):
        if _operator(masked[start : joint.start()]) and _operator(masked[joint.end() : end]):
            if joint[1].lower() == "or":
                raise InputError(
                    f"Conditions cannot be joined by `or`, as in {text!r:.80}. List values: year=2010,2012."
                )
            yield text[start : joint.start()]
            start = joint.end()
    yield text[start:]


def _parsed(text: str) -> Condition:
    text = text.strip()
    unreadable = InputError(
        f"Cannot read the condition {text!r:.80}. Write one such as {_FORMS}. "
        'In a shell, quote one that has < or >; put a value that has them, or =, in "quotes" of its own.'
    )
    if not (found := _operator(_masked(text))):
        raise unreadable
    field, value = _unquoted(text[: found.start()].strip()), text[found.end() :].strip()
    operator = " ".join(found[0].lower().split())
    negated = operator in _NEGATIONS or operator.startswith("not ")
    operator = _NEGATIONS.get(operator, operator.removeprefix("not "))
    operator = _SPELLINGS.get(operator, operator)
    if not field or not value or (_SYMBOL.search(_masked(value)) and "://" not in value):
        raise unreadable
    sign = f" {'not ' * negated}{operator} " if operator.isalpha() else "!" * negated + operator
    named = partial(Condition, field, field.lower() + sign + value, negated=negated)
    if operator == "contains":
        return named(patterns=(("", _unquoted(value), ""),))
    if operator == "between":
        if len(ends := _cut(value, _JOINT)) != 2:
            raise unreadable
        return named(ranges=(_range(*ends),))
    if operator != "=":
        return named(ranges=(((operator, _bound(value)),),))
    return _any_of(named(), value[1:-1] if value[0] + value[-1] in ("()", "[]") else value)


def _any_of(condition: Condition, listed: str) -> Condition:
    # What is typed may also be one value as it stands: "Paris, Texas", or the season 2011-2012.
    values: list[str | None] = [listed]
    patterns, ranges = [], []
    for item in filter(None, _cut(listed, ",")):
        if len(ends := _cut(item, _RANGE)) == 2 and all(not end or re.search(r"\d", end) for end in ends) and any(ends):
            ranges.append(_range(*ends))
        elif "*" in _masked(item):
            patterns.append(tuple(item.split("*")))
        else:
            values.append(_unquoted(item) or None)
    return replace(condition, values=tuple(dict.fromkeys(values)), patterns=tuple(patterns), ranges=tuple(ranges))


def _range(low: str, high: str) -> tuple[tuple[str, str], ...]:
    return tuple((operator, _bound(end)) for operator, end in ((">=", low), ("<=", high)) if end)


def _bound(text: str) -> str:
    text = _unquoted(text)
    if _DAY_OR_MONTH_FIRST.fullmatch(text):
        raise InputError(f"Write the date {text!r} with its year first and its day last, as in 2012-03-25.")
    return text.replace(",", "") if _THOUSANDS.fullmatch(text) else text
