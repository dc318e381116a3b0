"""A use of a phrase, as the encoders are given it: a short stretch of text, with the phrase's words marked."""

from dataclasses import dataclass

import numpy as np

from indexer.text.inflection import Lexicon
from indexer.text.locating import Place, Text, locate
from indexer.text.phrases import Phrase, spell
from scorer.encoder.transformer import Encoded, Span, States, tokens_in

# The encoders' time grows with these.
WORDS_A_SIDE = 11
_WORDS_WITHOUT_THE_PHRASE = 40  # a scenario that lacks the phrase is all context, so more of it is read
_MOST_CHARACTERS_BETWEEN_WORDS = 8
_TOPIC_WORDS_A_SIDE = 30
_MOST_WORDS_BETWEEN = 4

# How the phrase is written in a use.
MARKS = ("absent", "first capital", "last capital", "hyphen", "between", "missing", "reordered", "inflected")


@dataclass(frozen=True)
class Use:
    text: str
    spans: tuple[Span, ...]  # of the phrase's words, in the phrase's order
    context: tuple[str, ...]  # the other words, from a wider stretch than the text
    marks: tuple[float, ...]


def use_in(phrase: Phrase, scenario: Text | None, lexicon: Lexicon, side: int = WORDS_A_SIDE) -> Use:
    """The phrase where it stands in the scenario; or else as the heading of the scenario, or alone."""
    if scenario and (place := locate(phrase, scenario, lexicon)):
        return _use_at(phrase, scenario, place, side, absent=False)
    heading = Text.of(spell(phrase).replace("*", "the"))
    place = locate(phrase, heading, lexicon) or Place(tuple(range(len(heading.words))), 0)
    text = Text.of(f"{heading.written}: {scenario.written}") if scenario else heading
    return _use_at(phrase, text, place, _WORDS_WITHOUT_THE_PHRASE, absent=scenario is not None)


def _use_at(phrase: Phrase, text: Text, place: Place, side: int, *, absent: bool) -> Use:
    first, last = min(place.positions), max(place.positions)
    written, spans = _stretch(text, max(first - side, 0), min(last + side, len(text.words) - 1))
    # The encoders have seen few texts in capitals, and would take every word for a name.
    if written.isupper() and len(written.lower()) == len(written):
        written = written.lower()
    opening, closing = place.positions[0], place.positions[-1]
    marks = (
        absent,
        written[spans[opening][0]].isupper() and not text.opens_sentence[opening],
        written[spans[closing][0]].isupper(),
        "-" in written[spans[first][0] : spans[last][1]],
        min(place.between, _MOST_WORDS_BETWEEN),
        place.missing,
        place.reordered,
        text.words[closing] != phrase[-1],
    )
    around = range(max(first - _TOPIC_WORDS_A_SIDE, 0), min(last + 1 + _TOPIC_WORDS_A_SIDE, len(text.words)))
    context = tuple(text.words[position] for position in around if position not in place.positions)
    return Use(written, tuple(spans[position] for position in place.positions), context, marks)


def _stretch(text: Text, first: int, last: int) -> tuple[str, dict[int, Span]]:
    """These words as written, with no long run of punctuation between them; and where each now lies."""
    written, spans = "", {}
    end = text.spans[first][0] if first else 0
    for position in range(first, last + 1):
        start, stop = text.spans[position]
        written = (written + _tidy(text.written[end:start])).lstrip()
        spans[position] = len(written), len(written) + stop - start
        written, end = written + text.written[start:stop], stop
    if last == len(text.words) - 1:
        written += _tidy(text.written[end:]).rstrip()
    return written, spans


def _tidy(between: str) -> str:
    return " ".join(f"|{between}|".split())[1:-1][-_MOST_CHARACTERS_BETWEEN_WORDS:]


def pooled(encoded: Encoded, use: Use) -> States:
    """By layer, the mean state of the phrase, of its first word, of its last word, and of all else."""
    inside = tokens_in(use.spans, encoded.spans)
    phrase = inside.any(axis=0)
    chosen = np.array([phrase, inside[0], inside[-1], ~phrase], np.float32)
    return (chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)) @ encoded.states.swapaxes(0, 1)
