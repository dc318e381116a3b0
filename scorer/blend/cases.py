"""Gathering the evidence for a whole batch."""

from collections.abc import Sequence

from indexer.text.locating import Text
from indexer.text.phrases import Phrase
from scorer.blend.clues import Case
from scorer.blend.profiles import Profiler
from scorer.blend.senses import A_NAME, Senses, worth_reading
from scorer.encoder.uses import Use, use_in
from scorer.evidence import Batch


class Cases:
    """`by_row` has, for each row, a case for each share of the corpus."""

    def __init__(self, batch: Batch, shares: Sequence[float] = (1,)) -> None:
        self.profiler = profiler = Profiler(batch.snapshot, shares)
        uses = [_use(batch, phrase, scenario) for phrase, scenario in batch.rows]
        profiles = profiler.profiles(batch.phrases)
        usual = profiler.usual(phrase for (phrase, _), use in zip(batch.rows, uses, strict=True) if not use)
        candidates = {phrase: worth_reading(own) for phrase, own in batch.snapshot.candidates(batch.phrases).items()}
        meanings = profiler.meanings([A_NAME, *(each.text for own in candidates.values() for each in own)])
        senses = {phrase: Senses.of(phrase, profiles[phrase][0], own, meanings) for phrase, own in candidates.items()}
        encodings = iter(profiler.encoders.encode([use for use in uses if use]) if any(uses) else ())

        self.by_row: list[list[Case]] = []
        for (phrase, _), use in zip(batch.rows, uses, strict=True):
            if use:
                read = [(next(encodings), True, 0)] * len(shares)
            else:
                read = [
                    (each["encoding"] if each["windows"] else profile["alone"], False, int(each["windows"]))
                    for each, profile in zip(usual[phrase], profiles[phrase], strict=True)
                ]
            self.by_row.append(
                [Case(*own, profile, senses[phrase]) for own, profile in zip(read, profiles[phrase], strict=True)]
            )


def _use(batch: Batch, phrase: Phrase, scenario: str | None) -> Use | None:
    """None if there is no scenario, or it is only the phrase again."""
    if not scenario or not (text := Text.of(scenario)).words:
        return None
    use = use_in(phrase, text, batch.lexicon)
    return use if use.context else None
