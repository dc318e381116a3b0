"""Which phrases a scan looks for, and where they are."""

from collections.abc import Iterator, Sequence

from indexer import Index
from indexer.text.finding import Finder, Match, is_distinctive, longest
from indexer.text.locating import Text
from indexer.text.phrases import Phrase, dictionary_form, spell, split_phrases

_MOST_TITLE_WORDS = 5


class Inventory:
    """The user's phrases, each found wherever it may be; or else those of the KBs and the corpus's discoveries."""

    def __init__(
        self, index: Index, corpus: str | None, kbs: Sequence[str] | None, own: Sequence[Phrase] | None
    ) -> None:
        with index.snapshot(corpus, kbs) as snapshot:
            self.corpus, self.kbs = snapshot.corpus.name, snapshot.kbs
        self._index, self._own = index, own is not None
        if own is None:
            discovered = split_phrases([row["phrase"] for row in index.discoveries(self.corpus)])
            known = filter(is_distinctive, [*index.dictionary_phrases(self.kbs), *discovered])
            own = list({dictionary_form(phrase): phrase for phrase in known}.values())
        self._finder = Finder(own, loose=self._own)

    def matches(self, text: Text) -> list[Match]:
        titles = [] if self._own else self._index.titles_among(self.kbs, _runs_of_words(text.words))
        finders = (self._finder, Finder(filter(is_distinctive, titles), loose=False)) if titles else (self._finder,)
        with self._index.snapshot(self.corpus, []) as snapshot:
            found = [match for finder in finders for match in finder.matches(text, snapshot.lexicon)]
        return found if self._own else longest(found)


def _runs_of_words(words: Sequence[str]) -> Iterator[str]:
    for length in range(2, _MOST_TITLE_WORDS + 1):
        for first in range(len(words) - length + 1):
            yield (run := spell(words[first : first + length]))
            yield run.removesuffix("s")
