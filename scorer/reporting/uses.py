"""The different sentences of a study's samples, and vectors of what the phrase means in each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from indexer.corpus.occurrences import Occurrence
from indexer.text.locating import Excerpt
from indexer.text.tokens import words_of
from scorer.arithmetic import unit
from scorer.encoder.checkpoints import MINILM
from scorer.encoder.topics import topics_of
from scorer.encoder.transformer import States, tokens_in, transformer
from scorer.studying.findings import Finding, Scope, Verdict

WHOLE, PHRASE, TOPIC = range(3)


@dataclass(frozen=True)
class Use:
    """A sentence, as it first occurs, and where each of its sampled copies is."""

    occurrence: Occurrence
    verdict: Verdict
    context: list[str]  # the words of its window, less the phrase
    places: list[tuple[Scope, tuple[int, ...]]] = field(default_factory=list)

    @property
    def scope(self) -> Scope:
        return self.places[0][0]

    @property
    def cut(self) -> tuple[bool, bool]:
        """Whether the window cuts off the start of the sentence, and its end."""
        occurrence = self.occurrence
        left, right = (len(words_of(side)) >= occurrence.width for side in (occurrence.left, occurrence.right))
        return left, right and occurrence.right[-1].isalnum()


def uses_in(findings: Sequence[Finding]) -> list[Use]:
    uses: dict[tuple[str, str, str], Use] = {}
    for finding in findings:
        for each, verdict in finding.sample:
            context = words_of(f"{each.before}{each.left} {each.right}{each.after}")
            use = uses.setdefault((each.left, each.match, each.right), Use(each, verdict, context))
            use.places.append((finding.scope, each.stretch))
    return list(uses.values())


def vectors_of(texts: Sequence[Excerpt], contexts: Sequence[Sequence[str]], data_folder: Path) -> States:
    """Three views of each, at length one: the whole text, the phrase as it stands there, and the context's topic.

    Each alone parts what is one sense: the first by genre, the second by grammar, the third by subject.
    """
    encoder = transformer(MINILM, data_folder)
    topics = topics_of(data_folder)
    vectors = np.zeros((len(texts), 3, encoder.tokens.shape[1]), np.float32)
    for number, encoded in encoder.encode(texts):
        states, (inside,) = encoded.states[:, -1], tokens_in([texts[number].span], encoded.spans)
        vectors[number] = states.sum(axis=0), states[inside].sum(axis=0), topics.of(contexts[number])
    return unit(vectors)
