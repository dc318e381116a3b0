"""A corpus's expressions: counts choose a shortlist, and a model reads a few sentences of each."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from indexer import Index
from indexer.errors import InputError
from indexer.formats.files import AnyPath
from indexer.formats.table_output import write_table
from indexer.names import DEFAULT, unknown
from indexer.progress import say
from indexer.text.phrases import Phrase, spell
from scorer.discovering.overlaps import distinct
from scorer.discovering.readings import Judge, Readings
from scorer.discovering.shortlist import Entry, Shortlist, shortlist_of
from scorer.methods import AnyMethod
from scorer.saving import Run

IDIOM, COLLOCATION, NAME = KINDS = ("idiom", "collocation", "name")
_KIND_OF = {"literal": COLLOCATION, "idiomatic": IDIOM, "name": NAME}
METHOD = "skim"
MAX_SHORTLIST = 50_000

# Each round takes this share of the shortlist, the most idiomatic so far, and has so many sentences of each read.
_ROUNDS = ((1, 2), (0.4, 5), (0.16, 10))
_FINALISTS_AT_LEAST = 100
_FEWEST_SENTENCES = 4  # of any expression that is listed, if the corpus has so many
# The model's verdict on a phrase is shrunk as if so many more sentences had left it undecided.
_UNDECIDED_SENTENCES = 1
_PROMISE_WEIGHT = 0.5
_SURE = 0.9


@dataclass(frozen=True)
class Discovery:
    rank: int
    phrase: str
    kind: str  # idiom, collocation or name
    frequency: int  # as `count` gives it
    per_million: float
    association: float  # pointwise mutual information, in bits, across its weakest joint
    literality: float  # the mean score of a sample of its sentences
    variation: float | None  # their standard deviation
    example: str


_COLUMNS = [each.name for each in fields(Discovery)]


def discover(
    index: Index,
    *,
    corpus: str | None = None,
    kind: str | None = None,
    limit: int | None = None,
    output: AnyPath | None = None,
    saved: bool = False,
    min_count: int | None = None,
    shortlist: int | None = None,
    method: AnyMethod = METHOD,
    run: str | None = DEFAULT,
    **options: Any,
) -> list[Discovery]:
    """Idioms, the plainest first; then collocations and names, the strongest first.

    The whole list is saved to `run`, whatever `kind` and `limit` choose from it. With `saved`, they choose from the
    list that was saved last. The other keywords are the method's parameters.
    """
    if kind not in (None, *KINDS):
        raise unknown(str(kind), "kind of expression", [*KINDS])
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}.")
    if shortlist is not None and not 1 <= shortlist <= MAX_SHORTLIST:
        raise InputError(f"The shortlist must lie between 1 and {MAX_SHORTLIST:,}, not {shortlist:,}.")
    saving = Run(run)
    chosen: list[Discovery] = []

    def rows() -> Iterator[dict[str, Any]]:
        if saved:
            found = saved_discoveries(index, corpus)
        else:
            found = _discover(index, corpus, min_count, shortlist, method, saving, options)
        chosen.extend([each for each in found if kind in (None, each.kind)][:limit])
        if found and not chosen:
            say(f"None is of the kind {kind}.")
        yield from map(asdict, chosen)

    if output is None:
        list(rows())
    else:  # a bad path fails before any work
        write_table(output, _COLUMNS, rows())
    return chosen


def saved_discoveries(index: Index, corpus: str | None) -> list[Discovery]:
    if not (rows := index.discoveries(corpus)):
        where = "this corpus" if corpus is None else f"corpus {corpus!r}"
        raise InputError(f"No discoveries are saved for {where}. Run `literality discover`.")
    return [Discovery(*(row[name] for name in _COLUMNS)) for row in rows]


def _discover(
    index: Index,
    corpus: str | None,
    min_count: int | None,
    size: int | None,
    method: AnyMethod,
    run: Run,
    options: dict[str, Any],
) -> list[Discovery]:
    judge = Judge(index, method, corpus, options)
    corpus = judge.setup["corpus"]
    found = judged(index, judge, shortlist_of(index, corpus, min_count, size))
    tally = ", ".join(f"{kind}s {sum(each.kind == kind for each in found):,}" for kind in KINDS)
    say(f"Found in corpus {corpus!r}: {tally}." + " An expression must recur in different sentences." * (not found))
    run.save(index.save_discoveries, judge.setup, map(asdict, found), corpus=corpus)
    return found


def judged(index: Index, judge: Judge, shortlist: Shortlist) -> list[Discovery]:
    readings = judge.readings
    contenders, finalists = shortlist.idioms, []
    for share, sentences in _ROUNDS:
        contenders = contenders[: max(round(share * len(shortlist.idioms)), _FINALISTS_AT_LEAST)]
        judge.read([each.phrase for each in contenders], sentences)
        # If an ingest has changed the corpus meanwhile, one may have no sentence.
        contenders = [each for each in contenders if each.phrase in readings]
        contenders.sort(key=lambda each: -_merit(each, readings[each.phrase]))
        if sentences >= _FEWEST_SENTENCES:
            finalists += contenders
    others = [*shortlist.collocations, *shortlist.names]
    judge.read([each.phrase for each in others], _FEWEST_SENTENCES)
    entries = {each.phrase: each for each in [*finalists, *others] if each.phrase in readings}
    promising = {each.phrase for each in shortlist.idioms}
    usual = {phrase: _reading(entry, readings[phrase], phrase in promising) for phrase, entry in entries.items()}
    kinds = {phrase: _KIND_OF[reading] for phrase, reading in usual.items()}

    def order(phrase: Phrase) -> tuple[int, float, Phrase]:
        entry, kind = entries[phrase], kinds[phrase]
        return KINDS.index(kind), -(_merit(entry, readings[phrase]) if kind == IDIOM else entry.strength), phrase

    with index.snapshot(judge.setup["corpus"]) as snapshot:
        counts = snapshot.counts(list(entries))
        kept = distinct(snapshot, list(entries.values()), counts, kinds)
    return [
        Discovery(
            rank,
            spell(phrase),
            kinds[phrase],
            counts[phrase],
            1e6 * counts[phrase] / snapshot.corpus.words,
            round(entries[phrase].association, 4),
            round(readings[phrase].mean("literal"), 4),
            readings[phrase].variation,
            readings[phrase].example(usual[phrase]),
        )
        for rank, phrase in enumerate(sorted(kept, key=order), 1)
    ]


def _merit(entry: Entry, readings: Readings) -> float:
    """The log odds that the model gives for an idiom, and what the corpus adds to them or takes off."""
    read = len(readings.chances)
    chance = (read * readings.mean("idiomatic") + _UNDECIDED_SENTENCES / 2) / (read + _UNDECIDED_SENTENCES)
    return float(np.log(chance / (1 - chance))) + _PROMISE_WEIGHT * entry.promise - min(entry.echo, 1)


def _reading(entry: Entry, readings: Readings, promising: bool) -> str:
    """The usual one. The corpus may overrule the model, to which "guinea pig" is a name and "last week" an idiom."""
    if entry.name:
        return "name"
    possible = {
        "literal": True,
        "idiomatic": promising or readings.mean("idiomatic") > _SURE,
        "name": entry.name is None,
    }
    return max(filter(possible.get, possible), key=readings.mean)
