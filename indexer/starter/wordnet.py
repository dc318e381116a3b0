"""WordNet 3.0, read through NLTK into plain records."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.starter.nltk_data import nltk_corpora

# The counts file, unlike NLTK, keeps an adjective's position marker in its sense key.
_MARKER = re.compile(r"\((a|p|ip)\)")
_EXCEPTION_FILES = {"n": "noun.exc", "v": "verb.exc", "a": "adj.exc", "r": "adv.exc"}


@dataclass(frozen=True, slots=True)
class Synset:
    name: str
    pos: str  # n, v, a or r; satellites count as adjectives
    definition: str
    examples: list[str]
    hypernyms: list[str]  # synset names, without those that this is an instance of
    lemmas: list[tuple[str, int]]  # each as written, with its count in the sense-tagged texts


@dataclass(frozen=True, slots=True)
class WordNet:
    synsets: list[Synset]
    exceptions: list[tuple[str, str, str]]  # irregular inflections: part of speech, form, lemma


def read_wordnet(folder: Path) -> WordNet:
    root = (nltk_corpora(folder) / "wordnet").resolve()
    # Lemma.count() searches this file anew for every lemma.
    counts = {_MARKER.sub("", key): int(count) for key, _, count in _table(root / "cntlist.rev")}
    exceptions = [
        (pos, form.replace("_", " "), lemma.replace("_", " "))
        for pos, name in _EXCEPTION_FILES.items()
        for form, *lemmas in _table(root / name)
        for lemma in lemmas
    ]
    synsets = [_synset(synset, counts) for synset in _reader(root).all_synsets()]
    return WordNet(synsets, list(dict.fromkeys(exceptions)))


def _table(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("utf-8").splitlines()]


def _reader(root: Path) -> Any:
    import nltk.data
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishReader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> io.StringIO:
            """NLTK's own streams are slow to read by line. The files are ASCII, so offsets still hold."""
            with super().open(file) as stream:
                return io.StringIO(stream.read())

        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, and making it needs a WordNet from `nltk.download`."""

    # NLTK reads only under the folders on its path.
    if str(root) not in nltk.data.path:
        nltk.data.path.append(str(root))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishReader(str(root), None)


def _synset(synset: Any, counts: dict[str, int]) -> Synset:
    return Synset(
        name=synset.name(),
        pos="a" if synset.pos() == "s" else synset.pos(),
        definition=synset.definition(),
        examples=synset.examples(),
        hypernyms=sorted(hypernym.name() for hypernym in synset.hypernyms()),
        lemmas=[(lemma.name().replace("_", " "), counts.get(lemma.key(), 0)) for lemma in synset.lemmas()],
    )
