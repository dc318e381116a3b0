"""DBpedia's dumps: N-Triples, N-Quads, and the `.ttl` and `.tql` files, which hold one triple a line too."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from indexer.formats.kb.entries import Fact, Property, check_size
from indexer.formats.line_batches import MAX_LINE_BYTES, MalformedError, parse_lines
from indexer.formats.records import Skipped, storable
from indexer.formats.source import Source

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
_RESOURCE = re.compile(r"https?://(?:([a-z-]+)\.)?dbpedia\.org/resource/(.+)")
# Wikipedia's own pages, and the nodes that DBpedia makes for parts of an infobox, as in Pelé__1.
_NO_ARTICLE = re.compile(r"^(Category|Template|File|Portal|Wikipedia):|__")
_CLASS = re.compile(rf"{re.escape(_ONTOLOGY)}([A-Za-z0-9]+)")
_NEW_WORD = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PARSER_POSITION = re.compile(r"^Parser error [^:]*: ")


def read_facts(source: Source, language: str) -> Iterator[Fact | Skipped | None]:
    """A fact for each triple that finds or describes a candidate in this language, and None for any other."""
    parse = _parser(language.lower())
    return parse_lines(source.path, source.utf8_lines(MAX_LINE_BYTES), parse, lambda lines: parse(b"".join(lines)))


def _parser(language: str) -> Callable[[bytes], list[Fact | None]]:
    from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

    def fact(quad: Quad) -> Fact | None:
        property = _PROPERTIES.get(quad.predicate.value)
        if not property or not isinstance(subject := quad.subject, NamedNode):
            return None
        term = quad.object
        value = None
        if property == "type":
            value = _type_name(term.value) if isinstance(term, NamedNode) else None
        elif property in ("redirect", "disambiguates"):
            value = _resource(term.value, language) if isinstance(term, NamedNode) else None
        elif isinstance(term, Literal) and language in (tag := term.language or language, tag.partition("-")[0]):
            value = term.value.replace("\0", " ").strip()
            check_size(value if property in ("label", "name") else "", value)
        resource = value and _resource(subject.value, language)
        return Fact(resource, property, value) if resource and value and value != resource else None

    def facts(lines: bytes) -> list[Fact | None]:
        try:
            return list(map(fact, parse(lines, RdfFormat.N_QUADS)))
        except SyntaxError as error:
            cause = storable(_PARSER_POSITION.sub("", error.msg)[:200])
            raise MalformedError(f"it is not a valid triple ({cause})") from None

    return facts


@lru_cache(maxsize=64)  # A resource's triples lie together.
def _resource(iri: str, language: str) -> str | None:
    """The same for every spelling of an article's IRI. Other languages' files may use the English IRIs."""
    match = _RESOURCE.fullmatch(iri)
    if not match or match[1] not in (None, language):
        return None
    title = unquote(match[2])
    check_size(title)
    return None if _NO_ARTICLE.search(title) else f"{match[1] or 'en'}/{title}".replace("_", " ").replace("\0", " ")


@lru_cache(maxsize=4096)
def _type_name(iri: str) -> str | None:
    """A DBpedia class in words, as "Music Genre". The other vocabularies repeat these, or number their classes."""
    match = _CLASS.fullmatch(iri)
    return match and _NEW_WORD.sub(" ", match[1])
