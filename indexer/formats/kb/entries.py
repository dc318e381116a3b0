"""What the KB readers yield, and the limits on its size."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from indexer.formats.records import Sense
from indexer.text.phrases import MAX_CHARACTERS

MAX_TEXT_CHARACTERS = 100_000

Property = Literal["label", "name", "abstract", "comment", "type", "redirect", "disambiguates"]
NAMES = ("label", "name")
LINKS = ("redirect", "disambiguates")


@dataclass(frozen=True, slots=True)
class CrossReference:
    """A phrase that means what `target` does. A redirect's sense has no text; an alternative form's has."""

    sense: Sense
    target: str


class Fact(NamedTuple):  # There are millions, and a tuple is made in half the time of a frozen dataclass.
    """A DBpedia triple. A resource is its edition and title, as in "en/Hot pot"."""

    resource: str
    property: Property
    value: str  # a text, a type's name or a resource


Entry = Sense | CrossReference | Fact


def check_size(title: str, text: str = "") -> None:
    if len(title) > MAX_CHARACTERS:
        raise ValueError(f"its phrase is over the limit of {MAX_CHARACTERS} characters")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"its text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
