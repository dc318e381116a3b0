"""Scoring, evaluating and training."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

import numpy as np
from baselines import ObviousScript

import literality
from indexer.lexical.vectors import BUILT_IN
from indexer.lexical.wordnet import synonyms_of
from indexer.starter.vectors import default_vectors
from indexer.stores.search_client import open_client
from literality import Index, Scorer
from timing.bench import BARE_INDEX, KB, LARGE, PHRASES, RUN, SCENARIO, SMALL, Bench, Pair
from timing.measuring import Measure, python, seconds
from timing.printing import Size, cells, duration, figure, heading, row

_KBS = (KB, "wordnet")
_SCENARIOS_A_PHRASE = 8


def _scorer(index: Index, method: str, corpus: str = LARGE) -> Scorer:
    return Scorer(index, method, corpus=corpus, kbs=_KBS, vectors=BUILT_IN, run=RUN)


def _options(method: str, corpus: str = LARGE) -> list[str]:
    return ["--method", method, "--corpus", corpus, "--kb", _KBS[0], "--kb", _KBS[1], "--vectors", BUILT_IN]


def _score(index: Index, method: str, pairs: Sequence[Pair], corpus: str = LARGE) -> None:
    for _ in _scorer(index, method, corpus).score_many(pairs):
        pass


def _batch(
    bench: Bench, name: str, method: str, pairs: Sequence[Pair], corpus: str = LARGE, *, new: bool = False
) -> Measure | None:
    arguments = ["score", "--file", bench.pairs_file(pairs), "--json", "--run", RUN, *_options(method, corpus)]
    call = partial(_score, method=method, pairs=pairs, corpus=corpus)

    def before() -> None:
        bench.drop("run", RUN)
        if new:
            bench.forget()

    # Loading blend's encoders takes as long as dozens of rows.
    after = partial(_score, method=method, pairs=[("red tape", SCENARIO)]) if method == "blend" else None
    return bench.job(name, Size(len(pairs), "rows"), arguments, call, before=before, after=after)[1]


def _calls(method: str, pairs: Sequence[Pair], earlier: Sequence[Pair]) -> tuple[float, float]:
    """Print and return the median and 95th percentile of single calls, in a process that has scored other rows."""

    def call(index: Index) -> list[float]:
        scorer = _scorer(index, method)
        return [seconds(scorer.score, *pair) for pair in pairs]

    measure = python(call, after=partial(_score, method=method, pairs=earlier))
    assert measure.figures
    median, high = np.percentile(measure.figures, [50, 95])
    spread = f"median {duration(median)}, 95th percentile {duration(high)}"
    row("One warm call, saving included", Size(len(pairs), "calls"), "", "", spread, f"{measure.megabytes:,} MB")
    return median, high


def _each_kind_of_phrase(bench: Bench, method: str) -> None:
    """The command meets the phrase first. Python then has it stored, and has scored another phrase."""
    for kind, phrase in PHRASES.items():
        bench.job(
            "One phrase: new to the command, known to Python",
            f'"{phrase}" ({kind})',
            ["score", phrase, "--in", SCENARIO, "--run", RUN, *_options(method)],
            partial(lambda index, text: _scorer(index, method).score(text, "A law was passed."), text=phrase),
            after=lambda index: _scorer(index, method).score("red tape", SCENARIO),
        )


def _in_new_scenarios(pairs: Sequence[Pair], turn: int = 1) -> list[Pair]:
    """Each phrase in the place of another, in that one's scenario. Every row then has a real scenario."""
    real = [(phrase, text) for phrase, text in pairs if text and phrase in text and text != phrase]
    others = islice(cycle(real), 37 * turn, None)
    return [(phrase, text.replace(other, phrase)) for (phrase, _), (other, text) in zip(pairs, others, strict=False)]


def crm(bench: Bench) -> None:
    heading("`crm`")
    bench.need(LARGE, SMALL)
    bench.need_bare_index()
    pairs, warm_up = bench.some(bench.pairs("wang2019")), bench.some(bench.pairs("venkatapathy2005"), 300)
    # The server compiles its code as it goes, so both ways first score other phrases.
    _score(bench.index, "crm", [(phrase, SCENARIO) for phrase, _ in warm_up])
    script = _obvious_script(bench, pairs[:: bench.every], warm_up[:10])

    bench.forget()
    _each_kind_of_phrase(bench, "crm")
    _batch(bench, "Phrases never seen, in the small corpus", "crm", pairs[: bench.scaled(200)], SMALL, new=True)
    new = _batch(bench, "Phrases never seen", "crm", pairs, new=True)
    known = _batch(bench, "Known phrases, new scenarios", "crm", _in_new_scenarios(pairs))
    many = [pair for turn in range(_SCENARIOS_A_PHRASE) for pair in _in_new_scenarios(pairs, 2 + turn)]
    _batch(bench, f"The same, {_SCENARIOS_A_PHRASE} times over", "crm", many)
    median, high = _calls("crm", bench.some(_in_new_scenarios(pairs, 20), 400), pairs)

    for name, measure in {"new": new, "known": known}.items():
        if measure:
            ours, ratio = Size(len(pairs), "rows").rate(measure.seconds), len(pairs) / measure.seconds / script
            bench.targets.record(name, ours, figure(script), f"{figure(ratio)}×")
    bench.targets.record("call", f"median {duration(median)}", "", duration(high))


def _obvious_script(bench: Bench, pairs: Sequence[Pair], warm_up: Sequence[Pair]) -> float:
    """Print its row, and return its rows a second. Reading its lexicons is not timed."""
    with bench.db() as db:
        synonyms = synonyms_of(db, {word for phrase, _ in (*pairs, *warm_up) for word in phrase.split()})

    def call(index: Index) -> list[float]:
        vectors = dict(default_vectors(index.data_folder))
        script = ObviousScript(open_client(index.settings), BARE_INDEX, synonyms, vectors)
        return [seconds(script.score, phrase, text or "") for phrase, text in (*warm_up, *pairs)][len(warm_up) :]

    measure, size = python(call), Size(len(pairs), "rows")
    assert measure.figures
    measure.seconds = sum(measure.figures)
    row("The obvious script", size, "", "", *cells(measure, size))
    return len(pairs) / measure.seconds


def blend(bench: Bench) -> None:
    heading("`blend`, the default method")
    bench.need(LARGE)
    _score(bench.index, "blend", [("red tape", SCENARIO)])  # which installs its encoders
    short, sentences = bench.some(bench.pairs("wang2019"), 100), bench.some(bench.pairs("magpie"), 60)
    _batch(bench, "Phrases never seen, with no scenario", "blend", [(a, None) for a, _ in short[::4]], new=True)
    _batch(bench, "Phrases never seen, short scenarios", "blend", short, new=True)
    _batch(bench, "Known phrases, short scenarios", "blend", _in_new_scenarios(short))
    _calls("blend", _in_new_scenarios(short, 2)[::3], short[:2])
    _score(bench.index, "blend", [(phrase, SCENARIO) for phrase, _ in sentences])
    _batch(bench, "Known phrases, whole sentences", "blend", sentences)
    _each_kind_of_phrase(bench, "blend")


def evaluate(bench: Bench) -> None:
    heading("Evaluating, on known phrases")
    bench.need(LARGE)
    file, size = bench.ratings_file("wang2019")
    _score(bench.index, "crm", bench.some(bench.pairs("wang2019")))
    for method in ("crm", "crm-ranked", "crm-words"):
        scorer = partial(_scorer, method=method)
        bench.job(
            f"`evaluate`, `{method}`",
            size,
            ["evaluate", file, "--no-trivial", *_options(method)],
            partial(lambda index, make: literality.evaluate(make(index), file, trivial=False), make=scorer),
        )
    sweep = ["sweep", file, *_options("crm")]
    bench.job("`sweep`, `crm`, 121 cells", size, sweep, lambda index: literality.sweep(_scorer(index, "crm"), file))


def neighbours(bench: Bench) -> None:
    heading("`neighbours`")
    bench.need(SMALL, LARGE)
    with bench.db() as db:
        ours = "SELECT id FROM corpus WHERE name IN (%s, %s)"
        db.execute(f"DELETE FROM cooccurrence WHERE corpus_id IN ({ours})", [SMALL, LARGE])
    for corpus in (SMALL, LARGE):
        first = ["score", "lend money", "--run", RUN, *_options("neighbours", corpus)]
        bench.job("Counting co-occurrences, once", Size(bench.words(corpus), "words"), first)
    _batch(bench, "Scoring, after that", "neighbours", bench.some(bench.pairs("venkatapathy2005")))


def train(bench: Bench) -> None:
    """It needs the extra `train`."""
    heading("Training")
    bench.need(LARGE)
    for method, rows in {"lstm": None, "blend": 300}.items():
        file, size = bench.ratings_file("wang2019", rows)
        bench.job(f"`train`, `{method}`", size, ["train", file, "--model", RUN, *_options(method)])
        bench.drop("model", RUN)
