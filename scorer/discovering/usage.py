"""What a sample of each candidate's windows shows: whether it is a whole expression, and whether it is a name."""

import numpy as np

from indexer.ngrams.coding import (
    AFTER_COLON,
    AFTER_HYPHEN,
    AFTER_MARKUP,
    CAPITAL,
    OPENS_SENTENCE,
    PARTED,
    Codes,
)
from indexer.ngrams.counts import LEMMAS, LONGEST, PLACE_VALUES, Ngrams
from indexer.ngrams.samples import SIDE, Samples
from indexer.tallies.packing import Integers
from indexer.text.function_words import PREPOSITIONS
from scorer.discovering.candidates import DETERMINING, Candidates, Flags, Numbers, stretch
from scorer.discovering.vocabulary import FUNCTION_LEMMAS, NUMERALS, Vocabulary

_USUALLY = 0.5
_MOSTLY = 0.6
_NEARLY_ALWAYS = 0.75
_ALL_BUT_ALWAYS = 0.9
_FEWEST_DOCUMENTS = 3
# A corpus of a few books may well have an expression in only one.
_MANY_DOCUMENTS = 50
# Below this share of the occurrences of an expression within it, an n-gram is only a use of that one.
_OWN_SHARE = 0.25
_NO_MARKS = np.uint32(0)


class Usage:
    """Each answer has a value for each candidate."""

    def __init__(self, found: Candidates, samples: Samples, vocabulary: Vocabulary) -> None:
        self._found, self._samples, self._vocabulary = found, samples, vocabulary
        self._content = vocabulary.content
        self._lengths = found.lengths[samples.owners]

    def capitals(self) -> tuple[Numbers, Numbers]:
        """How often the first content word has a capital, where no sentence opens with it; and the last."""
        content = self._content[self._found.lemmas]
        shares = []
        for places in (content.argmax(axis=1), LONGEST - 1 - content[:, ::-1].argmax(axis=1)):
            codes = self._at(places[self._samples.owners])
            telling = codes & OPENS_SENTENCE == 0
            capitals = self._samples.mean(telling & (codes & CAPITAL > 0))
            shares.append((capitals + 1e-9 * self._share(codes, CAPITAL)) / (self._samples.mean(telling) + 1e-9))
        return shares[0], shares[1]

    def has_case(self) -> bool:
        """Whether the corpus is written with capitals at all."""
        return bool(np.mean(self._at(0) & CAPITAL > 0) + np.mean(self._at(-SIDE) & CAPITAL > 0) > 0.01)

    def nominal(self) -> Flags:
        """Unlike "in Paris"."""
        return self._content[self._found.lemmas[:, 0]] & self._content[self._found.last]

    def no_running_text(self) -> Flags:
        """Headings and cues such as "(Laughter and applause.)", speakers' labels, and markup."""
        first, after = self._at(0), self._at(self._lengths)
        opens = first & OPENS_SENTENCE > 0
        alone = self._samples.mean(opens & (after & (OPENS_SENTENCE | AFTER_COLON) > 0))
        labels = self._share(after, AFTER_COLON)
        return (np.maximum(alone, labels) > _USUALLY) | (self._share(first | after, AFTER_MARKUP) > _USUALLY)

    def hyphenated(self) -> Flags:
        """One word, such as "non-profit"; or cut out of one, as "term growth" is."""
        one_word = (self._found.lengths == 2) & (self._share(self._at(1), AFTER_HYPHEN) > _NEARLY_ALWAYS)
        return one_word | (self._share(self._at(0) | self._at(self._lengths), AFTER_HYPHEN) > _USUALLY)

    def fragments(self) -> Flags:
        """Parts of longer expressions, and of boilerplate."""
        fixed = self._lacks_an_opening() | self._lacks_a_close()
        # The same word usually stands at the same distance.
        for distance in range(1, SIDE - 1):
            for codes in (self._at(-distance), self._at(self._lengths + distance - 1)):
                lemmas = self._vocabulary.lemmas_at(codes)
                fixed |= self._predictable(lemmas * self._content[lemmas], _MOSTLY)
        return fixed

    def _lacks_an_opening(self) -> Flags:
        """As "same page" lacks "on the", and "years ago" a number. But "kick the bucket" does not lack "to"."""
        among, lemmas_at = self._vocabulary.among, self._vocabulary.lemmas_at
        article = among(DETERMINING)[lemmas_at(self._at(-1))]
        before = lemmas_at(self._at(-1 - article))
        joined = (self._at(0) | np.where(article, self._at(-1), _NO_MARKS)) & PARTED == 0
        infinitive = among({"to"})[before] & ~article & self._found.verbal[self._samples.owners]
        governed = self._predictable(before * (among(PREPOSITIONS)[before] & joined & ~infinitive), _MOSTLY)
        return governed | self._predictable(among(NUMERALS | {""})[before] & joined & ~article, _MOSTLY)

    def _lacks_a_close(self) -> Flags:
        """As "shed light" lacks "on", "over the last" a noun, and "de la" a name. "lion's share" does not lack "of"."""
        found, among, codes = self._found, self._vocabulary.among, self._at(self._lengths)
        after, joined = self._vocabulary.lemmas_at(codes), codes & PARTED == 0
        prepositions = among(PREPOSITIONS)
        governs = found.verbal | prepositions[found.lemmas[:, 0]]
        # Where a fifth word could not be listed, "turn a blind eye" can do without "to"; "fly in the face" needs "of".
        needed = np.where(self._lengths < LONGEST, prepositions[after], among({"of"})[after]) | among({"that"})[after]
        governed = self._predictable(after * (needed & joined), _NEARLY_ALWAYS)
        modifies = self._predictable(~among(FUNCTION_LEMMAS)[after] & joined, _ALL_BUT_ALWAYS)
        named = self._predictable((codes & CAPITAL > 0) & joined, _NEARLY_ALWAYS)
        return governs & governed | self._content[found.last] & (modifies & prepositions[found.lemmas[:, 0]] | named)

    def spread(self) -> Numbers:
        """How many documents there are to a window, up to 1."""
        samples = self._samples
        return samples.mean((np.diff(samples.documents, prepend=-1) != 0) | (np.diff(samples.owners, prepend=-1) != 0))

    def too_local(self, documents: int) -> Flags:
        needed = np.minimum(_FEWEST_DOCUMENTS, self._found.counts) if documents >= _MANY_DOCUMENTS else 1
        return np.round(self.spread() * self._samples.sizes) < needed

    def extensions(self, ngrams: Ngrams) -> Flags:
        """Such as "cut red tape" and "of red tape"."""
        found, columns = self._found, np.arange(LONGEST)
        content, loose = self._content[found.lemmas], np.zeros(len(found.keys), np.bool_)
        for rest in (content & (columns > 0), content & (columns < found.lengths[:, None] - 1)):
            core = stretch(found.lemmas, rest.argmax(axis=1), LONGEST - rest[:, ::-1].argmax(axis=1))
            loose |= (rest.sum(axis=1) > 1) & (found.counts < _OWN_SHARE * ngrams.count(core))
        return loose

    def instances(self, ngrams: Ngrams) -> Flags:
        """Such as "play a central role": with three content words, one of many ways to fill the middle of a frame."""
        found, loose = self._found, np.zeros(len(self._found.keys), np.bool_)
        wordy = self._content[found.lemmas].sum(axis=1) > 2
        for place in (1, 2):
            value = PLACE_VALUES[place]
            frames, which = np.unique(ngrams.keys - ngrams.keys // value % LEMMAS * value, return_inverse=True)
            totals = np.bincount(which, ngrams.counts)[frames.searchsorted(found.keys - found.lemmas[:, place] * value)]
            inner = self._content[found.lemmas[:, place]] & (place < found.lengths - 1)
            loose |= wordy & inner & (found.counts < _OWN_SHARE * totals)
        return loose

    def _at(self, places: Integers | int) -> Codes:
        """Of each window, the word so far from the start of its candidate."""
        windows = self._samples.windows
        return windows[:, SIDE + places] if isinstance(places, int) else windows[np.arange(len(windows)), SIDE + places]

    def _share(self, codes: Codes, marks: np.uint32) -> Numbers:
        return self._samples.mean(codes & marks > 0)

    def _predictable(self, lemmas: Integers | Flags, share: float) -> Flags:
        """Whether over this share of a candidate's windows have the same lemma or flag, by more than chance."""
        known = np.flatnonzero(lemmas)
        pairs, counts = np.unique(
            self._samples.owners[known].astype(np.int64) << 16 | lemmas[known], return_counts=True
        )
        most = np.zeros(self._samples.ngrams, np.int64)
        np.maximum.at(most, pairs >> 16, counts)
        return most > share * self._samples.sizes + 0.5
