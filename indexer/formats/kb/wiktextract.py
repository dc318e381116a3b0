"""Wiktionary as Wiktextract writes it (kaikki.org): one JSON object a word and part of speech."""

from collections.abc import Iterator
from typing import Any

from indexer.formats.json_lines import list_keys
from indexer.formats.kb.entries import Entry
from indexer.formats.kb.json_entries import parse_objects
from indexer.formats.kb.wiktionary import definition, is_multiword, redirect
from indexer.formats.records import Skipped
from indexer.formats.source import Source

SIGN = r'"(senses|lang_code|head_templates|etymology_templates|redirect)"\s*:'
REPAIR = "Load Wiktextract's JSON Lines for the English Wiktionary, of which English multiword entries are read."

_NAMESPACES = ("Template:", "Module:", "Appendix:", "Category:", "Thesaurus:", "Reconstruction:", "Wiktionary:")


def read_entries(source: Source) -> Iterator[Entry | Skipped | None]:
    """The senses and redirects of English multiword headwords, and None for any other line."""
    return parse_objects(source, _entries)


def _entries(record: dict[str, Any]) -> list[Entry | None]:
    try:
        return [*_wanted(record)] or [None]
    except (KeyError, TypeError, AttributeError):
        raise ValueError(f"it is not a Wiktextract entry (its fields: {list_keys(record)})") from None


def _wanted(record: dict[str, Any]) -> Iterator[Entry]:
    if "redirect" in record:
        if is_multiword(record["title"]) and not record["title"].startswith(_NAMESPACES):
            yield redirect(record["title"], record["redirect"])
    elif is_multiword(word := record["word"]) and record["lang_code"] == "en":
        for sense in record.get("senses", ()):
            if glosses := _texts(sense.get("glosses", [])):
                tags = _texts(sense.get("tags", [])) + _texts(record.get("tags", []))
                examples = _texts([each["text"] for each in sense.get("examples", ()) if "text" in each])
                forms = sense.get("alt_of") or sense.get("form_of")
                yield definition(word, record["pos"], glosses, tags, examples, forms[0]["word"] if forms else None)


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list):
        raise TypeError
    return [text for value in values if (text := value.strip())]
