"""Counts, windows and SQL."""

from collections.abc import Sequence
from functools import partial

from baselines import count_one

from indexer.derived.perturbations import perturb
from indexer.lexical.wordnet import synonyms_of
from indexer.stores.queries import analyses
from indexer.stores.search_client import open_client
from indexer.text.phrases import split_phrases
from literality import Index
from timing.bench import BARE_INDEX, LARGE, PHRASES, SCENARIO, SMALL, Bench
from timing.printing import Size, figure, heading

_PERTURBATIONS = 28_000
_WARM_UP = 2_000


def counts(bench: Bench) -> None:
    heading("Counts and windows")
    bench.need(LARGE)
    bench.need_bare_index()
    every = _perturbations(bench)
    timed = every[: bench.scaled(_PERTURBATIONS)]
    others, some = every[len(timed) :][: bench.scaled(_WARM_UP)], timed[:: bench.every]
    # The server compiles its code as it goes, so both ways first count other phrases.
    bench.index.count_many(others, corpus=LARGE)
    _one_request_each(bench.index, others)

    size, their_size = Size(len(timed), "perturbations"), Size(len(some), "perturbations")
    arguments = ["count", "--corpus", LARGE, "--json"]
    count_many = partial(Index.count_many, phrases=timed, corpus=LARGE)
    _, ours = bench.job("`count --exact`", size, [*arguments, "--exact", "--", *timed], partial(count_many, exact=True))
    bench.job("`count`, by inflected form", size, [*arguments, "--", *timed], count_many)
    _, theirs = bench.job("One request each", their_size, call=partial(_one_request_each, phrases=some))
    if ours and theirs:
        rate = len(some) / theirs.seconds
        ratio = len(timed) / ours.seconds / rate
        bench.targets.record("counts", size.rate(ours.seconds), figure(rate), f"{figure(ratio)}×")

    for kind, phrase in PHRASES.items():
        what, given = f'"{phrase}" ({kind})', [phrase, "--corpus", LARGE]
        bench.job("`count`", what, ["count", *given], partial(Index.count, phrase=phrase, corpus=LARGE))
        like = partial(Index.windows, phrase=phrase, like=SCENARIO, corpus=LARGE)
        bench.job("`windows --like`", what, ["windows", *given, "--like", SCENARIO], like)
    phrase, limit = PHRASES["very frequent"], bench.scaled(5_000)
    many = partial(Index.windows, phrase=phrase, corpus=LARGE, limit=limit)
    bench.job("`windows`", Size(limit, "lines"), ["windows", phrase, "--corpus", LARGE, "--limit", limit], many)


def _perturbations(bench: Bench) -> list[str]:
    """Those of Wang's phrases, and then of the other rated sets', all different."""
    names = ("wang2019", "venkatapathy2005", "cordeiro2019-en", "nctti-en")
    phrases = split_phrases(list(dict.fromkeys(phrase for name in names for phrase, _ in bench.pairs(name))))
    with bench.db() as db:
        synonyms = synonyms_of(db, {word for phrase in phrases for word in phrase})
    return list(dict.fromkeys(each.text for phrase in phrases for each in perturb(phrase, synonyms)))


def _one_request_each(index: Index, phrases: Sequence[str]) -> None:
    client = open_client(index.settings)
    for phrase in phrases:
        count_one(client, BARE_INDEX, phrase)


def sql(bench: Bench) -> None:
    """On what the other sections have saved. benchmarks/sql_analyses.py takes a million scores."""
    heading("SQL")
    bench.need(SMALL)
    saved = f"{bench.index.sql('SELECT count(*) FROM scores')[0]['count']:,} saved scores"
    for name, query in {"one row": "SELECT 1", "every score": "SELECT * FROM scores"}.items():
        bench.job(f"`sql`, {name}", saved, ["sql", query, "--csv"], partial(Index.sql, query=query))
    for each in analyses():
        bench.job(f"`sql --analysis {each.name}`", saved, ["sql", "--analysis", each.name, "--csv"])
