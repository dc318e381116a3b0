"""DBpedia's dumps: N-Triples, N-Quads, and the `.ttl` and `.tql` files, which hold one triple a line too."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import cast
from urllib.parse import unquote

from indexer.formats.kb.entries import LINKS, NAMES, Fact, Property, check_size
from indexer.formats.line_batches import MAX_LINE_BYTES, MalformedError, parse_lines
from indexer.formats.records import Skipped, storable
from indexer.formats.source import Source
from indexer.text.phrases import MAX_CHARACTERS

SIGN = r"(?m)^[ \t]*<[^\s>]+>[ \t]*<[^\s>]+>"
REPAIR = (
    "DBpedia's files have one triple a line, in UTF-8. Load its labels, abstracts, instance types, redirects, "
    "disambiguations and mapping-based literals, and name any language but English with --language."
)

_ONTOLOGY = "http://dbpedia.org/ontology/"
_RAW = "http://dbpedia.org/property/"  # where the early releases had what later moved to the ontology
_PROPERTIES: dict[str, Property] = {
    "http://www.w3.org/2000/01/rdf-schema#label": "label",
    "http://xmlns.com/foaf/0.1/name": "name",
    f"{_ONTOLOGY}name": "name",
    f"{_RAW}name": "name",
    f"{_ONTOLOGY}abstract": "abstract",
    f"{_RAW}abstract": "abstract",
    "http://www.w3.org/2000/01/rdf-schema#comment": "comment",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": "type",
    f"{_ONTOLOGY}wikiPageRedirects": "redirect",
    f"{_RAW}redirect": "redirect",
    f"{_ONTOLOGY}wikiPageDisambiguates": "disambiguates",
    f"{_RAW}disambiguates": "disambiguates",
}
_NAMESPACES = "(?:Category|Template|File|Portal|Wikipedia)"
_CLASS = re.compile(rf"{re.escape(_ONTOLOGY)}([A-Za-z0-9]+)")
_NEW_WORD = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PARSER_POSITION = re.compile(r"^Parser error [^:]*: ")


def read_facts(source: Source, language: str) -> Iterator[Fact | Skipped | None]:
    """A fact for each triple that finds or describes a candidate in this language, and None for any other."""
    parse = _parser(language.lower())
    return parse_lines(source.path, source.utf8_lines(MAX_LINE_BYTES), parse, lambda lines: parse(b"".join(lines)))


def _parser(language: str) -> Callable[[bytes], list[Fact | None]]:
    from pyoxigraph import Literal, NamedNode, RdfFormat, parse

    dialect = f"{language}-"
    # Other languages' files may use the English IRIs.
    article = re.compile(rf"https?://(?:({re.escape(language)})\.)?dbpedia\.org/resource/(?!{_NAMESPACES}:)").match

    def resource_of(iri: str) -> str | None:
        """The same for every spelling of an article's IRI."""
        # DBpedia makes nodes such as Pelé__1 for the parts of an infobox.
        if "__" in iri or not (match := article(iri)):
            return None
        title = iri[match.end() :]
        if "%" in title:
            title = unquote(title).replace("\0", " ")
        if len(title) > MAX_CHARACTERS:
            check_size(title)
        return f"{match[1] or 'en'}/{title.replace('_', ' ')}"

    def facts(lines: bytes) -> Iterator[Fact | None]:
        last_subject = resource = None
        for quad in parse(lines, RdfFormat.N_QUADS):
            value = None
            if property := _PROPERTIES.get(quad.predicate.value):
                term = quad.object
                if property == "type":
                    value = _type_name(term.value) if type(term) is NamedNode else None
                elif property in LINKS:
                    value = resource_of(term.value) if type(term) is NamedNode else None
                elif type(term) is Literal and (
                    not (tag := term.language) or tag == language or tag.startswith(dialect)
                ):
                    value = term.value.replace("\0", " ").strip()
                    if len(value) > MAX_CHARACTERS:
                        check_size(value if property in NAMES else "", value)
            # A resource's triples lie together. A subject is an IRI or a blank node, whose name fits no article.
            if value and (subject := cast(NamedNode, quad.subject).value) != last_subject:
                last_subject, resource = subject, resource_of(subject)
            yield Fact(resource, property, value) if value and resource and property and value != resource else None

    def all_or_none(lines: bytes) -> list[Fact | None]:
        try:
            return list(facts(lines))
        except SyntaxError as error:
            cause = storable(_PARSER_POSITION.sub("", error.msg)[:200])
            raise MalformedError(f"it is not a valid triple ({cause})") from None

    return all_or_none


@lru_cache(maxsize=4096)
def _type_name(iri: str) -> str | None:
    """A DBpedia class in words, as "Music Genre". The other vocabularies repeat these, or number their classes."""
    match = _CLASS.fullmatch(iri)
    return match and _NEW_WORD.sub(" ", match[1])
