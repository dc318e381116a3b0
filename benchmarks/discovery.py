"""Time `discover`, and count the Wiktionary idioms in its first 500 and in those of NLTK and gensim.

    python benchmarks/discovery.py DATA [--corpus NAME] [--saved] [--no-baselines]

The baselines rank by their own code, but are fed counts made with NumPy, since their own counting takes far longer.
They get the text that `discover` counts, in which a repeated sentence is taken once.
"""

import argparse
import json
import lzma
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from indexer import Index
from indexer.ngrams.coding import MARK_BITS, OPENS_SENTENCE, CodedText, coded_text
from indexer.tallies.packing import Integers
from indexer.tallies.tallying import tally
from indexer.text.function_words import AUXILIARIES, PRONOUNS, STOP_WORDS
from indexer.text.phrases import spell, split_phrases
from scorer.lemmatising import lemmatised
from scorer.scoring import Scorer

TOP = 500
MIN_COUNTS = (25, 100)
_BITS = 19  # of a form's number
_MASK = (1 << _BITS) - 1
_MOST_CONNECTORS = 2  # which makes four words

Ranking = tuple[str, list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="default")
    parser.add_argument("--saved", action="store_true", help="judge the saved list, and time nothing")
    parser.add_argument("--no-baselines", action="store_true")
    given = parser.parse_args()

    command = [sys.executable, "-m", "literality", "discover", "--json", "--corpus", given.corpus]
    start = time.perf_counter()
    printed = subprocess.run(command + ["--saved"] * given.saved, check=True, stdout=subprocess.PIPE).stdout
    if not given.saved:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{time.perf_counter() - start:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, {peak / 1e9:.2f} GB")

    with Index() as index:
        hits = matcher(index, given.corpus, given.data / "kb" / "wiktionary-multiword.jsonl.xz")
        found = [json.loads(line)["phrase"] for line in printed.splitlines()][:TOP]
        ours = hits(found)
        seen = trained_on(index, given.corpus, found)
        print(f"{len(ours):4}  discover, of its first {len(found)}")
        print(
            f"      the models were trained on {len(seen)} of those, and on {len(seen.intersection(ours))} of the hits"
        )
        if not given.no_baselines:
            with index.snapshot(given.corpus) as snapshot, coded_text(snapshot.reader) as text:
                for name, ranking in baselines(text):
                    print(f"{len(hits(ranking)):4}  {name}", flush=True)


def matcher(index: Index, corpus: str, wiktionary: Path) -> Callable[[Sequence[str]], list[str]]:
    """Inflection, determiners and slots are ignored, and an idiom counts once."""

    def keys(texts: Sequence[str]) -> list[str]:
        phrases = split_phrases(texts)
        with index.snapshot(corpus) as snapshot:
            lexicon = snapshot.lexicon(phrases)
        return [lemmatised(phrase, lexicon) for phrase in phrases]

    with lzma.open(wiktionary) as file:
        senses = [sense for sense in map(json.loads, file) if "idiomatic" in sense.get("tags", ())]
    idioms = {key for key in keys([sense["phrase"] for sense in senses]) if " " in key}
    return lambda texts: [*{key: text for key, text in zip(keys(texts), texts, strict=True) if key in idioms}.values()]


def trained_on(index: Index, corpus: str, phrases: Sequence[str]) -> set[str]:
    results = Scorer(index, "skim", corpus=corpus, run=None).score_many((each, f"So, {each}.") for each in phrases)
    return {result.phrase for result in results if result.seen_in_training}


def baselines(text: CodedText) -> Iterator[Ranking]:
    """No phrase may open or close with a stop word, a number, a lone letter or a word that is mostly a name."""
    wordy = np.array([form.isalpha() and len(form) > 1 and form not in STOP_WORDS for form in text.forms])
    wordy &= 2 * text.lower_case > text.frequencies
    yield from _nltk(text, wordy)
    yield from _gensim(text, wordy)


def _nltk(text: CodedText, wordy: Integers) -> Iterator[Ranking]:
    from nltk import FreqDist
    from nltk.collocations import BigramCollocationFinder, TrigramCollocationFinder
    from nltk.metrics import BigramAssocMeasures, TrigramAssocMeasures

    def counted(offsets: Sequence[int], *, filtered: bool) -> FreqDist:
        def keys(words: Integers, sentences: Integers) -> Integers:
            span = offsets[-1]
            kept = sentences[:-span] == sentences[span:]
            if filtered:
                kept &= wordy[words[:-span]] & wordy[words[span:]]
            at = np.flatnonzero(kept)
            return sum(words[at + offset] << _BITS * (2 - place) for place, offset in enumerate(offsets))  # type: ignore[return-value]

        return FreqDist({each[: len(offsets)]: count for each, count in _frequent(text, keys)})

    words = FreqDist(dict(enumerate(text.frequencies.tolist())))
    pairs = counted((0, 1), filtered=False)
    bigrams = BigramCollocationFinder(words, pairs.copy())
    bigrams.apply_word_filter(lambda word: not wordy[word])
    trigrams = TrigramCollocationFinder(words, pairs, counted((0, 2), filtered=True), counted((0, 1, 2), filtered=True))
    trigrams.apply_word_filter(lambda word: not word or text.forms[word] in PRONOUNS | AUXILIARIES)
    for size, finder, measures in ((2, bigrams, BigramAssocMeasures), (3, trigrams, TrigramAssocMeasures)):
        for fewest in MIN_COUNTS:
            finder.apply_freq_filter(fewest)
            # The likelihood ratio's best are all frequent, so one filter is as good as another.
            for measure in ("pmi", "likelihood_ratio")[: 1 + (fewest == MIN_COUNTS[-1])]:
                best = finder.nbest(getattr(measures, measure), TOP)
                name = f"NLTK {measure}, {size} words, at least {fewest} times"
                yield name, [spell([text.forms[word] for word in each]) for each in best]


def _gensim(text: CodedText, wordy: Integers) -> Iterator[Ranking]:
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

    connectors = ["", *sorted(ENGLISH_CONNECTOR_WORDS)]
    numbers = np.array([connectors.index(form) if form in connectors else 0 for form in text.forms])

    def keys(words: Integers, sentences: Integers) -> Integers:
        """As `Phrases` counts them: each word that is no connector, the next such word, and the connectors between."""
        at = np.flatnonzero(numbers[words] == 0)
        first, last = at[:-1], at[1:]
        kept = (sentences[first] == sentences[last]) & (last - first <= _MOST_CONNECTORS + 1)
        kept &= wordy[words[first]] & wordy[words[last]]
        first, last = first[kept], last[kept]
        between = numbers[words[first + 1]] * len(connectors) + numbers[words[last - 1]] * (last - first > 2)
        return words[first] << 2 * _BITS | between << _BITS | words[last]

    vocabulary = {form: count for form, count in zip(text.forms, text.frequencies.tolist(), strict=True) if form}
    for (first, between, last), count in _frequent(text, keys):
        inside = [connectors[each] for each in divmod(between, len(connectors)) if each]
        vocabulary["_".join([text.forms[first], *inside, text.forms[last]])] = count
    for scoring in ("default", "npmi"):
        for fewest in MIN_COUNTS:
            model = Phrases(min_count=fewest, threshold=1e-6, scoring=scoring, connector_words=ENGLISH_CONNECTOR_WORDS)
            model.vocab, model.corpus_word_count = vocabulary, text.words
            scores = model.export_phrases()
            best = sorted(scores, key=lambda phrase: -scores[phrase])[:TOP]
            yield f"gensim Phrases, {scoring} score, min_count {fewest}", [each.replace("_", " ") for each in best]


def _frequent(text: CodedText, keys: Callable[[Integers, Integers], Integers]) -> Iterator[tuple[tuple[int, ...], int]]:
    """`keys` packs three numbers into one, from each word's form and sentence."""
    chunks = (keys((codes >> MARK_BITS).astype(np.int64), np.cumsum(codes & OPENS_SENTENCE)) for codes in text.chunks())
    edges = np.array([0, *(1 << bit for bit in range(_BITS + 1))]) << 2 * _BITS
    for cells, counts in tally(chunks, edges, 10_000_000):
        kept = counts >= MIN_COUNTS[0]
        for cell, count in zip(cells[kept].tolist(), counts[kept].tolist(), strict=True):
            yield (cell >> 2 * _BITS, cell >> _BITS & _MASK, cell & _MASK), count


if __name__ == "__main__":
    main()
