"""A phrase's perturbations, in which a WordNet synonym replaces one word, and how often each occurs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from indexer.corpus.corpora import Corpus
from indexer.stores.postgres import WORDS, Connection, copy_rows, word_lines
from indexer.text.function_words import STOP_WORDS
from indexer.text.phrases import Pattern, Phrase, is_slot, spell, unspell


@dataclass(frozen=True, slots=True)
class Perturbation:
    words: Phrase
    word: str  # the one that was replaced
    synonym: str
    frequency: int = 0

    @property
    def text(self) -> str:
        return spell(self.words)


@dataclass(frozen=True)
class Frequencies:
    occurrences: int
    perturbations: list[Perturbation]  # the most frequent first, those that never occur included


def perturb(phrase: Phrase, synonyms: Mapping[str, Sequence[str]]) -> Iterator[Perturbation]:
    for position, word in enumerate(phrase):
        # WordNet has no function words, only their homographs: "in" is an inch, and "a" an angstrom.
        if word not in STOP_WORDS and not is_slot(phrase, position):
            for synonym in synonyms.get(word, ()):
                yield Perturbation((*phrase[:position], synonym, *phrase[position + 1 :]), word, synonym)


def distinct(
    phrase: Phrase, perturbations: Iterable[Perturbation], patterns: Mapping[Phrase, Sequence[Pattern]]
) -> list[Perturbation]:
    """Leave out those that are another form of the phrase itself, or of an earlier perturbation."""
    own = patterns[phrase]
    kept: dict[tuple[Pattern, ...], Perturbation] = {}
    for perturbation in perturbations:
        theirs = tuple(patterns[perturbation.words])
        if not _overlap(own[0], theirs[0]):
            kept.setdefault(theirs, perturbation)
    return list(kept.values())


def _overlap(one: Pattern, other: Pattern) -> bool:
    return len(one) == len(other) and not any(a and b and a.isdisjoint(b) for a, b in zip(one, other, strict=True))


def stored_frequencies(db: Connection, corpus: Corpus, phrases: Iterable[Phrase]) -> dict[Phrase, Frequencies]:
    spelled = {spell(phrase): phrase for phrase in phrases}
    # One string for all of a phrase's perturbations travels several times faster than a row for each.
    query = f"""SELECT phrase, frequency,
                       (SELECT string_agg(concat_ws(E'\\t', perturbation, c.word, synonym, c.frequency),
                                          E'\\n' ORDER BY rank)
                        FROM perturbation_count c
                        WHERE (c.corpus_id, c.state, c.phrase) = (p.corpus_id, p.state, p.phrase))
                FROM {WORDS} JOIN phrase_count p ON phrase = wanted.word WHERE corpus_id = %s AND state = %s"""
    return {
        spelled[phrase]: Frequencies(occurrences, list(map(_perturbation, lines.split("\n") if lines else ())))
        for phrase, occurrences, lines in db.execute(query, [word_lines(spelled), corpus.id, corpus.state]).fetchall()
    }


def _perturbation(line: str) -> Perturbation:
    text, word, synonym, frequency = line.split("\t")
    return Perturbation(unspell(text), word, synonym, int(frequency))


def store_frequencies(db: Connection, corpus: Corpus, counted: Mapping[Phrase, Frequencies]) -> None:
    spelled = {spell(phrase): frequencies for phrase, frequencies in counted.items()}
    new = db.execute(
        """INSERT INTO phrase_count SELECT %s, %s, * FROM unnest(%s::text[], %s::bigint[])
           ON CONFLICT DO NOTHING RETURNING phrase""",
        [corpus.id, corpus.state, list(spelled), [each.occurrences for each in spelled.values()]],
    ).fetchall()
    rows = (
        (corpus.id, corpus.state, phrase, rank, each.text, each.word, each.synonym, each.frequency)
        for (phrase,) in new
        for rank, each in enumerate(spelled[phrase].perturbations, 1)
    )
    copy_rows(db, "perturbation_count", rows)
