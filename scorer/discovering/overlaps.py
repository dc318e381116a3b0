"""Of two entries for one expression, keeping the better."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from indexer.snapshot import Snapshot
from indexer.text.function_words import STOP_WORDS
from indexer.text.phrases import Pattern, Phrase, opens
from scorer.discovering.shortlist import Entry
from scorer.lemmatising import lemmatised


def distinct(
    snapshot: Snapshot, entries: Sequence[Entry], counts: Mapping[Phrase, int], kinds: Mapping[Phrase, str]
) -> list[Phrase]:
    """Where one lies within another of its kind, the longer stays if it has most of the shorter's occurrences.

    Names may hold names, as "new york times" does. Of two that differ only in inflection or determiners,
    the more frequent stays.
    """
    phrases = [each.phrase for each in entries if counts[each.phrase]]
    opening: dict[str, list[tuple[Phrase, Pattern]]] = defaultdict(list)
    for phrase, patterns in zip(phrases, snapshot.patterns(phrases), strict=True):
        for pattern in patterns:
            for form in pattern[0] or ():
                opening[form].append((phrase, pattern))
    dropped = set()
    for entry in entries:
        outer, words = entry.phrase, entry.written
        for start, word in enumerate(words):
            for inner, pattern in opening[word]:
                if inner == outer or not opens(pattern, words[start:]):
                    continue
                if len(pattern) == len(words):
                    dropped.add(max(inner, outer, key=lambda phrase: (-counts[phrase], len(" ".join(phrase)), phrase)))
                elif 2 * counts[outer] > counts[inner]:
                    dropped.add(inner)
                elif kinds[inner] == kinds[outer] != "name" and _the_same_idea(inner, words):
                    dropped.add(outer)
    lexicon = snapshot.lexicon(phrases)
    kept = sorted((phrase for phrase in phrases if phrase not in dropped), key=counts.__getitem__)
    return list({(lemmatised(phrase, lexicon), kinds[phrase]): phrase for phrase in kept}.values())


def _the_same_idea(inner: Phrase, outer: Phrase) -> bool:
    """As with "lame duck session" and "boil down to". But "roll up one's sleeves" is more than "roll up"."""
    within, in_all = (sum(word not in STOP_WORDS for word in phrase) for phrase in (inner, outer))
    return within > 1 or within == in_all
