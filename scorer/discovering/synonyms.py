"""Rules for the synonym filters of Elasticsearch, OpenSearch and Solr, which add one token for a phrase."""

import re
from collections.abc import Iterator, Sequence

from indexer.snapshot import Snapshot
from indexer.text.function_words import POSSESSIVES, REFLEXIVES
from indexer.text.phrases import ANY, Phrase, is_slot, spell, unspell
from indexer.text.tokens import words_of_each

# A rule has no wildcards, so an open slot is filled with what so many windows have in it.
_WINDOWS_FOR_SLOTS = 200


def token_of(phrase: Phrase) -> str:
    """Of letters, digits and underscores, so that the standard tokeniser keeps it whole."""
    return "_".join(re.sub(r"['.,%+#]", "", word) for word in spell(phrase).replace(ANY, "x").split())


def written_forms(snapshot: Snapshot, phrases: Sequence[Phrase]) -> Iterator[list[str]]:
    """Of each phrase: as it is cited, and as the corpus has it. Any pronoun may fill a slot that takes one."""
    searched = snapshot.patterns(phrases)
    for phrase, counted in zip(phrases, snapshot.reader.counts_by_form(searched), strict=True):
        forms = [unspell(form) for form in counted]
        if any(ANY in form for form in forms):
            ((_, sample),) = snapshot.samples([phrase], snapshot.corpus.window, _WINDOWS_FOR_SLOTS)
            forms += map(tuple, words_of_each([window.as_written()[1] for window in sample.windows]))
        if any(is_slot(phrase, at) or (at and word in ("your", "yourself")) for at, word in enumerate(phrase)):
            forms += [other for form in forms for other in _with_each_pronoun(form, phrase)]
        forms = [form for form in [phrase, *forms] if ANY not in form and form[0] != "'s"]
        yield [form for form in dict.fromkeys(map(spell, forms)) if " " in form]


def _with_each_pronoun(form: Phrase, phrase: Phrase) -> Iterator[Phrase]:
    for at, word in enumerate(form):
        if form[at : at + 2] == (ANY, "'s") and ANY not in form[:at]:
            yield from ((*form[:at], owner, *form[at + 2 :]) for owner in sorted(POSSESSIVES))
        for pronouns in (POSSESSIVES, REFLEXIVES):
            if word in pronouns and (word not in phrase or word in ("your", "yourself", "oneself")):
                yield from ((*form[:at], other, *form[at + 1 :]) for other in sorted(pronouns))


def rules(token: str, forms: Sequence[str]) -> Iterator[str]:
    """Each form keeps its own words. The standard tokeniser tells the two apostrophes apart."""
    for form in forms:
        for written in dict.fromkeys([form, form.replace("'", "’")]):
            words = re.sub(r"[\\,]", r"\\\g<0>", written)
            yield f"{words} => {words}, {token}"
