"""One line of a Wiktionary entry as plain text. Templates cannot be run here, so the common ones are spelled out."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from indexer.formats.kb.wiktionary import LITERAL_USE

if TYPE_CHECKING:
    from mwparserfromhell.nodes import Template
    from mwparserfromhell.wikicode import Wikicode

_LABELS = {"lb", "lbl", "label", "tlb", "term-label", "context", "cx"}
_JOINERS = {"_", "and", "or", "&", ",", ";"}
# Wiktextract's tags, where they are not the label with hyphens for spaces.
_TAGS = {
    "idiom": "idiomatic",
    "idiomatically": "idiomatic",
    "figurative": "figuratively",
    "metaphorical": "figuratively",
    "metaphorically": "figuratively",
    "literal": "literally",
    "by extension": "broadly",
    "by metonymy": "metonymically",
    "pejorative": "derogatory",
    "jocular": "humorous",
    "euphemism": "euphemistic",
    "colloquially": "colloquial",
    "internet": "Internet",
}
_LINKS = {"l", "ll", "link", "l-self", "m", "mention", "term"}
_WIKIPEDIA_LINKS = {"w", "pedlink"}
_IN_BRACKETS = {"gloss", "gl", "q", "qual", "qualifier", "i"}
_FIRST_ARGUMENT = {
    *("n-g", "ng", "ngd", "non-gloss", "non-gloss definition", "non gloss definition"),
    *("taxlink", "taxfmt", "vern", "glossary", "unsupported", "smallcaps", "nowrap", "cap", "U"),
    *("ux", "uxi", "usex", "quote", "co", "coi"),
}
_SHORT_NAMES = {
    "alt form": "alternative form of",
    "altform": "alternative form of",
    "alt sp": "alternative spelling of",
    "altsp": "alternative spelling of",
    "alt case": "alternative case form of",
    "obs form": "obsolete form of",
    "obs sp": "obsolete spelling of",
    "missp": "misspelling of",
    "infl of": "inflection of",
    "abbr of": "abbreviation of",
    "init of": "initialism of",
    "syn of": "synonym of",
    "short for": "short form of",
}
_ALTERNATIVE = re.compile(r"form of|spelling of|^(abbreviation|initialism|acronym|ellipsis|clipping|contraction) of")
_INFLECTED = re.compile(r"(plural|inflection|participle|past|tense|singular|comparative|superlative|gerund) of")
_PLACE_PREFIX = re.compile(r"^[\w:]+/|(?<=<<)[\w:]+/|<<|>>")


@dataclass
class Line:
    text: str = ""
    tags: list[str] = field(default_factory=list)
    form_of: str | None = None  # the headword whose alternative or inflected form it defines


def read_line(wikitext: str) -> Line:
    from mwparserfromhell import parse

    line = Line()
    # Stray bold and italic marks would swallow the links after them, so they are taken off as text.
    text = re.sub("'{2,}", "", _plain(parse(wikitext, skip_style_tags=True), line))
    line.text = " ".join(text.split()).lstrip(",;:. ")
    return line


def _plain(code: "Wikicode", line: Line) -> str:
    from mwparserfromhell.nodes import Tag, Template, Wikilink

    pieces = []
    for node in code.nodes:
        if isinstance(node, Template):
            pieces.append(_expanded(node, line))
        elif isinstance(node, Wikilink):
            if not re.match("(?i)(category|file|image):", str(node.title)):
                pieces.append(_plain(node.text, line) if node.text else re.sub("^w:|#.*", "", str(node.title)))
        elif isinstance(node, Tag):
            pieces.append(" " if node.self_closing else "" if node.tag == "ref" else _plain(node.contents, line))
        else:
            pieces.append(str(node.__strip__(normalize=True) or ""))
    return "".join(pieces)


def _expanded(template: "Template", line: Line) -> str:
    name = str(template.name).strip()
    name = _SHORT_NAMES.get(name, name).removeprefix("en-")
    named = {str(each.name).strip(): _plain(each.value, line).strip() for each in template.params}
    arguments = [value for key, value in named.items() if key.isdigit()]
    # Until 2019 the language was a named argument. Now it comes first, and a link's may be any.
    if "lang" not in named and (arguments[:1] == ["en"] or name in _LINKS - {"term"}):
        del arguments[:1]
    first, second, *_ = [*arguments, "", ""]
    if name in _LABELS:
        line.tags += [_TAGS.get(each, each.replace(" ", "-")) for each in arguments if each and each not in _JOINERS]
        return ""
    if name in ("&lit", "&oth"):
        return f"{LITERAL_USE}: see {', '.join(arguments)}." if arguments else f"{LITERAL_USE}."
    if name in _LINKS | _WIKIPEDIA_LINKS:
        return second or first
    if name in _IN_BRACKETS:
        return f"({', '.join(arguments)})"
    if name in _FIRST_ARGUMENT:
        return first
    if name.startswith(("quote-", "RQ:")):
        return named.get("passage") or named.get("text", "")
    if name == "place":
        return ", ".join(_PLACE_PREFIX.sub("", each) for each in arguments)
    if name in ("surname", "given name"):
        return f"A {name}"
    if name.endswith(" of") and first:
        target = (second if name == "form of" else first).partition("#")[0]
        if (inflected := _INFLECTED.search(name)) or _ALTERNATIVE.search(name):
            line.form_of = target
            line.tags.append("form-of" if inflected else "alt-of")
        gloss = named.get("t") or named.get("gloss")
        return f"{name.capitalize()} {target}" + (f" (“{gloss}”)" if gloss else "")
    return ""
