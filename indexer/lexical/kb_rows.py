"""A KB file's entries as rows: the phrases that they are listed under, and their words less the title."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from indexer.formats.kb.entries import LINKS, NAMES, CrossReference, Entry, Fact
from indexer.formats.records import Sense
from indexer.lexical.copying import Rows, Target
from indexer.text.phrases import ANY, dictionary_form, split_phrases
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

# What tells namesakes apart, as in "Insula (building)".
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_DESCRIPTIONS = ("label", "abstract", "comment", "type")


def size_of(entry: Entry) -> int:
    if isinstance(entry, Fact):
        return len(entry.value)
    sense = entry if isinstance(entry, Sense) else entry.sense
    return len(sense.text) + len(json.dumps(sense.fields))


def sense_rows(file: int, entries: Sequence[Sense | CrossReference]) -> Rows:
    pairs = [(each, None) if isinstance(each, Sense) else (each.sense, each.target) for each in entries]
    titles = _titles(title for sense, target in pairs for title in (sense.phrase, target) if title)
    rows = []
    for (sense, target), words in zip(pairs, words_of_each([sense.text for sense, _ in pairs]), strict=True):
        title, phrase = titles[sense.phrase]
        leads_to = titles[target][1] if target else None
        rows.append((file, phrase, sense.phrase, sense.text, _less(title, " ".join(words)), leads_to, sense.fields))
    return rows


def fact_rows(kb: str, kb_id: int, file: int, facts: Sequence[Fact]) -> Rows:
    """What a triple gives depends on no other, so neither their order nor their files matter."""
    seed = xxh3_64_intdigest(kb.encode())
    resources = {each: (_number(each, seed), each.partition("/")[2]) for each in {fact.resource for fact in facts}}
    names = [value if property in NAMES else resources[resource][1] for resource, property, value in facts]
    bare = {name: _QUALIFIER.sub("", name) if name.endswith(")") else name for name in set(names)}
    titles = _titles(bare.values())
    # Most labels are their own title, and so have no words to find.
    texts = list({value for _, property, value in facts if property in _DESCRIPTIONS and bare.get(value) != value})
    words = dict(zip(texts, map(" ".join, words_of_each(texts)), strict=True))
    rows: list[tuple[Any, ...]] = []
    last_number = last_phrase = None
    for (resource, property, value), name in zip(facts, names, strict=True):
        number, written = resources[resource]
        title, phrase = titles[bare[name]]
        target = text = own = None
        if property in LINKS:
            target = _number(value, seed)
        elif property != "name":
            text, own = value, _less(title, words[value] if value in words else titles[value][0]) or None
        # Of a run of triples, such as a resource's types, one is enough for the index of phrases.
        listed = phrase if phrase and (number != last_number or phrase != last_phrase) else None
        last_number, last_phrase = number, phrase
        rows.append((kb_id, file, number, target, property, written, listed, text, own))
    return rows


def _number(resource: str, seed: int) -> int:
    """A resource's id in one KB, known without asking the store. It is negative, as no sense's id is.

    Among all the 20 million pages of the English DBpedia, the odds that any two share one are 1 in 46,000.
    """
    return ~(xxh3_64_intdigest(resource.encode(), seed) >> 1)


def _titles(titles: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each title's words, and the phrase that it is listed under. They differ only where it has a slot."""
    distinct = list(set(titles))
    spelled = dict(zip(distinct, map(" ".join, words_of_each(distinct)), strict=True))
    slotted = [title for title, words in spelled.items() if ANY in title or "'s" in words]
    phrases = dict(zip(slotted, map(dictionary_form, split_phrases(slotted)), strict=True))
    return {title: (words, phrases.get(title, words)) for title, words in spelled.items()}


def _less(title: str, words: str) -> str:
    # Twice, because two mentions in a row share the space between them.
    return f" {words} ".replace(f" {title} ", " ").replace(f" {title} ", " ").strip()
