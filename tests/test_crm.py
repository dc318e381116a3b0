"""Each equation of Wang et al., against values worked out here without the product's code.

In the `tiny` corpus, "heavy metal" has the windows (1, 0, 0), (0, 1, 0), (0, ½, ½) and (1, 0, ½). Its
perturbations are "dense metal", twice, and "heavy alloy", once.
"""

import gc
import math
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from literality import InputError, Scorer
from scorer.contexts.representations import prune
from scorer.contexts.similarity import cosine, pearson
from scorer.methods.crm import local_size, top_windows

GLOBAL = (0.5, 0.375, 0.25)
NEAR_RIVER = (1, 0, 0.25)  # the mean of the first and last windows
PERTURBATIONS = [(0.5, 0, 0.5), (0, 1 / 3, 2 / 3)]
CANDIDATES = [(1, 0, 0.5), (0, 1, 0), (1, 0, 1)]
SCENARIO = "Heavy metals: river!"


def cos(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def mix(*weighted):
    return [sum(weight * vector[n] for weight, vector in weighted) for n in range(len(weighted[0][1]))]


def equation_4(context, similarity=cos):
    return pytest.approx(statistics.mean(similarity(context, each) for each in PERTURBATIONS), abs=1e-6)


def score(index, scenario=SCENARIO, method="crm", kbs=(), **parameters):
    return Scorer(index, method, kbs=kbs, **parameters).score("heavy metal", scenario).score


@pytest.mark.parametrize(
    ("windows", "length", "base", "size"),
    [
        (800, 0, 2, 800),
        (800, 3, 2, 100),
        (100, 3, 2, 12),
        (800, 7, 2, 10),
        (4, 3, 2, 4),
        (810, 3, 3, 30),
        (800, 5000, 2, 10),
    ],
)
def test_equation_1(windows, length, base, size):
    assert local_size(windows, length, 10, float(base)) == size


def test_without_a_scenario_the_context_is_global(tiny):
    for scenario in (None, "", "heavy metal", "words with no vectors"):
        assert score(tiny, scenario, min_windows=1) == equation_4(GLOBAL)
    assert score(tiny, None) == pytest.approx(0.684578, abs=1e-6)


def test_equation_2(tiny):
    # One word beside the phrase: K = 4 / 2.
    assert score(tiny, min_windows=1, alpha=0.25) == equation_4(mix((0.25, GLOBAL), (0.75, NEAR_RIVER)))
    assert score(tiny, min_windows=1) == equation_4(mix((0.9, GLOBAL), (0.1, NEAR_RIVER)))
    assert score(tiny, "the river", min_windows=1, alpha=0) == equation_4((1, 0, 0))
    assert score(tiny, alpha=0) == equation_4(GLOBAL)  # M = 10 takes all four


def test_equation_3(tiny):
    context = mix((0.5, GLOBAL), (0.5, NEAR_RIVER))
    first, guitar, last = (cos(context, each) for each in CANDIDATES)
    assert guitar < 0.5 < last < 0.9 < first
    total = first + last
    adjusted = mix((0.1, context), (0.9 * first / total, CANDIDATES[0]), (0.9 * last / total, CANDIDATES[2]))
    options = {"kbs": "senses", "min_windows": 1, "alpha": 0.5}
    assert score(tiny, **options) == equation_4(adjusted)
    assert score(tiny, **options, threshold=0.9, lambda_=0.3) == equation_4(mix((0.3, context), (0.7, CANDIDATES[0])))
    assert score(tiny, **options, threshold=1) == equation_4(context)


def test_equation_4_takes_the_most_frequent_perturbations(tiny):
    assert score(tiny, None, perturbations=1) == pytest.approx(cos(GLOBAL, PERTURBATIONS[0]))


def test_equation_6(tiny):
    assert score(tiny, None, similarity="pearson") == equation_4(GLOBAL, statistics.correlation)


def test_a_narrower_window(tiny):
    expected = (cos(GLOBAL, PERTURBATIONS[0]) + cos(GLOBAL, (0, 0.5, 0.5))) / 2
    assert score(tiny, None, window=1) == pytest.approx(expected)
    with pytest.raises(InputError, match="larger --window"):
        score(tiny, window=21)


def test_ranked_lists(index, write):
    filler = "pad " * 970
    windows = ["river river", "guitar guitar", "guitar beam", "toxic river"]
    texts = [window.replace(" ", " heavy metal ") for window in windows]
    texts += ["beam dense metal", "river dense metal", "guitar heavy alloy beam beam", filler]
    index.ingest(write("texts.jsonl", texts))
    index.load_kb(write("kb.jsonl", [{"phrase": "heavy metal", "text": text} for text in ("toxic river", "pad")]))
    counts = Counter(" ".join(texts).split())
    words = ["river", "guitar", "beam", "toxic"]

    def listed(text):
        idf = {word: -math.log(1 - math.exp(-40 * counts[word] / counts.total())) for word in words}
        return [text.split().count(word) / len(text.split()) * idf[word] for word in words]

    def top(vector, length):
        return [weight if weight >= sorted(vector)[-length] else 0 for weight in vector]

    everywhere = mix(*((0.25, listed(window)) for window in windows))
    context = mix((0.1, everywhere), (0.45, listed(windows[0])), (0.45, listed(windows[3])))
    adjusted = mix((0.5, context), (0.5, listed("toxic river")))
    perturbations = [listed("beam river"), listed("guitar beam beam")]
    options = {"method": "crm-ranked", "min_windows": 1, "kbs": "kb"}
    assert score(index, **options) == pytest.approx(statistics.mean(cos(adjusted, each) for each in perturbations))
    shortened = statistics.mean(cos(top(adjusted, 2), each) for each in perturbations)
    assert score(index, **options, list_length=2) == pytest.approx(shortened)
    assert index.list("vectors") == []


def test_a_sense_outside_the_sample_still_makes_the_local_context(tiny, write):
    texts = [f"Guitar {n} heavy metal." for n in range(2000)] + [f"Toxic {n} heavy metal." for n in range(3)]
    tiny.ingest(write("more.jsonl", texts))
    scenario = "toxic heavy metal" + " and" * 20
    assert score(tiny, scenario, alpha=0, min_windows=3, max_windows=20) == equation_4((1, 0, 1))


def test_repeated_windows_count_once(tiny, write):
    tiny.ingest(write("spam.jsonl", ["Guitar heavy metal guitar."] * 600))
    assert score(tiny, None) == equation_4(GLOBAL)


def test_a_sampled_window_counts_for_those_that_it_stands_for():
    weights = top_windows(np.array([0.1, 0.9, 0.5, 0.7]), np.array([10.0, 1, 10, 10]), size=16, min_windows=1)
    assert weights * 16 == pytest.approx([0, 1, 5, 10])


def test_pruning_keeps_ties():
    assert prune(np.array([3.0, 1, 2, 2]), 2).tolist() == [3, 0, 2, 2]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=12))
def test_similarities_agree_with_the_standard_library(pairs):
    def expected(measure, pairs):
        try:
            return pytest.approx([measure([a for a, _ in pairs], [b for _, b in pairs])], abs=1e-9)
        except (ZeroDivisionError, statistics.StatisticsError):
            return pytest.approx([0], abs=1e-6)

    row, vector = np.array(pairs, float).T
    assert cosine(row[None], vector) == expected(cos, pairs)
    assert cosine(csr_array(row[None]), vector) == expected(cos, pairs)
    assert pearson(row[None], vector) == expected(statistics.correlation, pairs)
    assert pearson(csr_array(row[None]), vector) == expected(statistics.correlation, [p for p in pairs if any(p)])


def test_scoring_leaves_the_programs_garbage_collector_as_it_was(tiny):
    before = gc.get_threshold()
    assert len(list(Scorer(tiny, "crm").score_many(["heavy metal"] * 500))) == 500
    assert gc.get_threshold() == before
