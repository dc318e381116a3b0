"""From all of a corpus's n-grams to the few thousand expressions that a model has time to read."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from indexer import Index
from indexer.errors import InputError
from indexer.ngrams.coding import CodedText, coded_text
from indexer.ngrams.counts import Ngrams, count_ngrams, keys_of
from indexer.ngrams.samples import Samples, sample_windows
from indexer.progress import say
from indexer.text.inflection import Lexicon
from indexer.text.phrases import Phrase
from scorer.discovering.candidates import Candidates, Flags, Numbers, find_candidates
from scorer.discovering.citing import Variants
from scorer.discovering.signals import Meanings, echo, promise
from scorer.discovering.usage import Usage
from scorer.discovering.vocabulary import Vocabulary
from scorer.encoder.topics import topics_of

# About how many windows are sampled, of a candidate and of each of its words.
_WINDOWS, _WORD_WINDOWS = 24, 100
_LOWER_CASE, _CAPITALISED = 0.5, 0.8
# For each place on the shortlist of idioms.
_COLLOCATIONS, _NAMES = 1 / 6, 1 / 12


@dataclass(frozen=True)
class Entry:
    phrase: Phrase
    written: Phrase  # its commonest form
    association: float
    strength: float
    promise: float  # of being an idiom, by the corpus alone
    echo: float
    name: bool | None  # as its capitals say, if they settle it


@dataclass(frozen=True)
class Shortlist:
    idioms: list[Entry]  # the most promising first
    collocations: list[Entry]
    names: list[Entry]


def shortlist_of(index: Index, corpus: str, min_count: int | None, size: int | None) -> Shortlist:
    with ExitStack() as stack:
        with index.snapshot(corpus) as snapshot:
            words = snapshot.corpus.words
            counted, min_count = _least_counts(words, min_count)
            say(f"Reading the {words:,} words of corpus {corpus!r}.")
            text = stack.enter_context(coded_text(snapshot.reader))
            vocabulary = Vocabulary.of(text, snapshot)
        say("Counting its n-grams, and sampling their windows.")
        ngrams = count_ngrams(text, vocabulary.lemma_of, counted)
        found = find_candidates(ngrams, vocabulary, min_count)
        if not len(found.keys):
            return Shortlist([], [], [])
        samples = _sampled(text, found, ngrams, vocabulary)
    say(f"Choosing among {len(found.keys):,} that occur at least {min_count} times.")
    return chosen(index, corpus, found, samples, ngrams, vocabulary, text.documents, size or _size(words))


def _size(words: int) -> int:
    """Expressions, like words, grow in number with about the square root of a corpus's size."""
    return int(np.clip(words**0.5 / 4, 300, 10_000))


def _least_counts(words: int, min_count: int | None) -> tuple[int, int]:
    """Of an n-gram that is kept in memory, which grows with the corpus so that memory does not; and of a candidate."""
    counted = 1 if words < 1_000_000 else max(2, words // 25_000_000)
    if min_count is None:
        return counted, max(counted + 1, words // 12_500_000)
    if min_count < max(counted, 2):
        raise InputError(f"For a corpus of {words:,} words, --min-count must be at least {max(counted, 2)}.")
    return counted, min_count


def _sampled(text: CodedText, found: Candidates, ngrams: Ngrams, vocabulary: Vocabulary) -> Samples:
    """The candidates' windows, and then those of their content words."""
    words = found.words(vocabulary)[:, None]
    chances = np.concatenate([_WINDOWS / found.counts, _WORD_WINDOWS / ngrams.count(words)])
    return sample_windows(text, vocabulary.lemma_of, np.concatenate([found.keys, keys_of(words)]), chances)


def chosen(
    index: Index,
    corpus: str,
    found: Candidates,
    samples: Samples,
    ngrams: Ngrams,
    vocabulary: Vocabulary,
    documents: int,
    size: int,
) -> Shortlist:
    usage = Usage(found, samples.first(len(found.keys)), vocabulary)
    whole = ~(usage.no_running_text() | usage.hyphenated() | usage.fragments() | usage.too_local(documents))
    first, last = usage.capitals()
    names = whole & (first > _CAPITALISED) & (last > _CAPITALISED) & usage.nominal()
    common = whole & (last <= _CAPITALISED) & ~usage.extensions(ngrams) & ~usage.instances(ngrams)
    lower_case = (np.maximum(first, last) < _LOWER_CASE) & usage.has_case()

    promises = np.zeros(len(found.keys))
    if len(places := np.flatnonzero(common)):
        meanings = Meanings(vocabulary, ngrams, topics_of(index.data_folder))
        promises[places] = promise(found[places], meanings.signals(found, samples, places), usage.spread()[places])

    content, strength = vocabulary.content, found.strength

    def entry(at: int, variants: Variants, lexicon: Lexicon) -> Entry:
        own, lemmas = {0, *found.lemmas[at].tolist()}, vocabulary.lemmas_at(samples.of(at))
        return Entry(
            phrase=variants.usual if names[at] else variants.citation(lexicon),
            written=variants.usual,
            association=float(found.association[at]),
            strength=float(strength[at]),
            promise=float(promises[at]),
            echo=echo([set(window) - own for window in (lemmas * content[lemmas]).tolist()]),
            name=True if names[at] else False if lower_case[at] else None,
        )

    def entries(places: list[int]) -> list[Entry]:
        variants = {
            at: Variants.of([vocabulary.lemmas[each] for each in found.lemmas[at] if each], samples.of(at), vocabulary)
            for at in places
        }
        with index.snapshot(corpus) as snapshot:
            lexicon = snapshot.lexicon([citation for each in variants.values() for citation in each.citations])
        return _different([entry(at, each, lexicon) for at, each in variants.items()])

    return Shortlist(
        entries(_best(promises, common, size)),
        entries(_best(strength, common, size * _COLLOCATIONS)),
        entries(_best(strength, names, size * _NAMES)),
    )


def _best(values: Numbers, among: Flags, number: float) -> list[int]:
    places = np.flatnonzero(among)
    return places[np.argsort(-values[places], kind="stable")[: int(np.ceil(number))]].tolist()


def _different(entries: Sequence[Entry]) -> list[Entry]:
    different: dict[Phrase, Entry] = {}
    for each in entries:
        different.setdefault(each.phrase, each)
    return list(different.values())
