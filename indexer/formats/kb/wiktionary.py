"""What Wiktionary's two formats share, so that both give the same entries."""

import re
from collections.abc import Iterable

from indexer.formats.kb.entries import CrossReference, check_size
from indexer.formats.records import Sense, storable

LITERAL_USE = "Used other than figuratively or idiomatically"

_LITERAL_USE = re.compile(r"Used other than (figuratively|with a figurative|as an idiom)")
_MULTIWORD = re.compile(r"\S[ \-–]\S")


def is_multiword(headword: str) -> bool:
    """A hyphen parts words too, since "heavy-metal" is an occurrence of "heavy metal"."""
    return bool(_MULTIWORD.search(headword))


def definition(
    headword: str, pos: str, glosses: list[str], tags: Iterable[str], examples: list[str], form_of: str | None
) -> Sense | CrossReference:
    """A subsense's glosses are its parents' and then its own, which seldom makes sense alone."""
    text = " ".join(glosses)
    check_size(headword, text)
    labels = {*tags, "literally"} if _LITERAL_USE.search(text) else set(tags)
    sense = Sense(*storable([headword, text, {"pos": pos, "tags": sorted(labels), "examples": examples}]))
    return _pointing(sense, form_of) if form_of else sense


def redirect(headword: str, target: str) -> CrossReference:
    check_size(headword)
    return _pointing(Sense(storable(headword), "", {}), target)


def _pointing(sense: Sense, target: str) -> CrossReference:
    check_size(target)
    return CrossReference(sense, target.partition("#")[0])
