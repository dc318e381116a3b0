"""A KB file's entries as rows: the phrases that they are listed under, and their words less the title."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from indexer.formats.kb.entries import CrossReference, Entry, Fact
from indexer.formats.records import Sense
from indexer.lexical.copying import Rows, Target
from indexer.text.phrases import Phrase, dictionary_form, split_phrases
from indexer.text.tokens import words_of_each

SENSES = Target(
    "candidate",
    {"file_id": "int8", **dict.fromkeys(("phrase", "title", "text", "words", "target"), "text"), "fields": "jsonb"},
)
FACTS = Target(
    "fact",
    dict.fromkeys(("kb_id", "file_id", "resource", "target"), "int8")
    | dict.fromkeys(("property", "title", "phrase", "text", "words"), "text"),
)

_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_LINKS = ("redirect", "disambiguates")
_NAMES = ("label", "name")


def size_of(entry: Entry) -> int:
    if isinstance(entry, Fact):
        return len(entry.value)
    sense = entry if isinstance(entry, Sense) else entry.sense
    return len(sense.text) + len(json.dumps(sense.fields))


def sense_rows(file: int, entries: Sequence[Sense | CrossReference]) -> Rows:
    pairs = [(each, None) if isinstance(each, Sense) else (each.sense, each.target) for each in entries]
    phrases = _phrases(title for sense, target in pairs for title in (sense.phrase, target) if title)
    return [
        (
            file,
            dictionary_form(title := phrases[sense.phrase]),
            sense.phrase,
            sense.text,
            _less(title, words),
            dictionary_form(phrases[target]) if target else None,
            sense.fields,
        )
        for (sense, target), words in zip(pairs, words_of_each([sense.text for sense, _ in pairs]), strict=True)
    ]


def fact_rows(kb: str, kb_id: int, file: int, facts: Sequence[Fact]) -> Rows:
    """A row depends on its own triple alone, so neither the order of the triples nor their files matter."""
    titles = [fact.resource.partition("/")[2] for fact in facts]
    names = [_bare(f.value if f.property in _NAMES else title) for f, title in zip(facts, titles, strict=True)]
    phrases = _phrases(names)
    texts = list({fact.value for fact in facts if fact.property not in _LINKS and fact.property != "name"})
    words = dict(zip(texts, words_of_each(texts), strict=True))
    seed = xxh3_64_intdigest(kb.encode())
    rows: list[tuple[Any, ...]] = []
    listed = None
    for (resource, property, value), title, name in zip(facts, titles, names, strict=True):
        phrase = phrases[name]
        # Of a run of triples, such as a resource's types, one is enough for the index of phrases.
        key = None if listed == (resource, name) else dictionary_form(phrase) or None
        listed = resource, name
        target = text = own = None
        if property in _LINKS:
            target = _number(value, seed)
        elif property != "name":
            text, own = value, _less(phrase, words[value]) or None
        rows.append((kb_id, file, _number(resource, seed), target, property, title, key, text, own))
    return rows


def _number(resource: str, seed: int) -> int:
    """A resource's id in one KB, known without asking the store. It is negative, as no sense's id is.

    Among all the 20 million pages of the English DBpedia, the odds that any two share one are 1 in 46,000.
    """
    return ~(xxh3_64_intdigest(resource.encode(), seed) >> 1)


def _bare(title: str) -> str:
    """The title without the qualifier that tells namesakes apart, as in "Insula (building)"."""
    return _QUALIFIER.sub("", title) if title.endswith(")") else title


def _phrases(titles: Iterable[str]) -> dict[str, Phrase]:
    distinct = list(set(titles))
    return dict(zip(distinct, split_phrases(distinct), strict=True))


def _less(title: Phrase, words: list[str]) -> str:
    spelled = f" {' '.join(title)} "
    # Twice, because two mentions in a row share the space between them.
    return f" {' '.join(words)} ".replace(spelled, " ").replace(spelled, " ").strip()
