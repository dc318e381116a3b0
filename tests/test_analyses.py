"""Each file of sql/analyses, on results whose right answer is known."""

import math

import pytest
from made_up_results import cells, found, result, setup, study, use
from scipy.stats import binomtest, chi2_contingency

from indexer.stores.queries import analyses
from literality import Scorer


def uses(literal, idiomatic):
    return [use(0.9)] * literal + [use(0.1)] * idiomatic


def test_every_analysis_has_a_test_and_runs_on_an_empty_store(index):
    assert len(analyses()) == 10
    for analysis in analyses():
        assert f"test_{analysis.name}" in globals()
        assert index.analysis(analysis.name) == []


def test_context_dependent(index):
    scores = {"hot dog": [0.2, 0.8], "red tape": [0.1, 0.2], "old hat": [0.3, 0.3], "one off": [0.9]}
    index.save_scores("a", [result(p, f"{p} {n}", s) for p in scores for n, s in enumerate(scores[p])])
    index.save_scores("a", [result("hot dog", None, 0.99), result("red tape", "crm", 50, method="crm")])
    study(index, "heavy metal", [use(1.0, "toxic ", "heavy metals"), use(0.0, "loud ", "heavy metal", "!"), use(None)])
    assert cells(index.analysis("context_dependent"), "phrase", "most_literal", "least_literal") == [
        ("heavy metal", "toxic [heavy metals]", "loud [heavy metal]!"),
        ("hot dog", "hot dog 1", "hot dog 0"),
        ("red tape", "red tape 1", "red tape 0"),
    ]
    assert cells(index.analysis("context_dependent", top=1), "score_deviation") == [pytest.approx((0.5**0.5,))]


def test_corpus_contrast(index):
    study(index, "heavy metal", uses(9, 1), corpus="science")
    study(index, "heavy metal", uses(2, 18), corpus="music")
    study(index, "heavy metal", uses(0, 9), corpus="other evidence", evidence="music")
    study(index, "heavy metal", uses(0, 9), corpus="other method", method="skim")
    for corpus in ("science", "music"):
        study(index, "red tape", uses(1, 9), corpus=corpus)
    z = math.sqrt(chi2_contingency([[9, 1], [2, 18]], correction=False).statistic)
    assert cells(index.analysis("corpus_contrast"), "phrase", "literal_in", "idiomatic_in", "z") == [
        ("heavy metal", "science", "music", pytest.approx(z))
    ]


def test_method_disagreement(index):
    # But for "hot dog", the two agree, on scales a hundred times apart.
    scores = [("a b", "", 0.1, 10), ("c d", "", 0.5, 50), ("e f", "", 0.9, 90)]
    scores += [("hot dog", "mild", 0.6, 50), ("hot dog", "wild", 1.0, -10)]
    for phrase, scenario, blend, crm in scores:
        index.save_scores("a", [result(phrase, scenario, blend), result(phrase, scenario, crm, method="crm")])
    index.save_scores("a", [result("only one", None, 0.0)])
    rows = index.analysis("method_disagreement")
    assert len(rows) == 4
    assert cells(rows[:1], "phrase", "method_a", "score_a", "score_b", "scenario") == [
        ("hot dog", "blend", 0.8, 20, "wild")
    ]


def test_never_literal(index):
    for phrase, counts in {"seldom seen": (0, 3), "red tape": (1, 99), "hot dog": (10, 10)}.items():
        study(index, phrase, uses(*counts))
    most = [binomtest(*each).proportion_ci(method="wilson").high for each in ((1, 100), (0, 3))]
    assert cells(index.analysis("never_literal"), "phrase", "literal_at_most") == [
        ("red tape", pytest.approx(most[0], abs=1e-4)),
        ("seldom seen", pytest.approx(most[1], abs=1e-4)),
    ]


def test_readings_by_field(index):
    dated = [(999, 0.9), (999, 0.7), (1990, 0.9), (1990, 0.1)]
    study(index, "heavy metal", [use(score, fields={"year": year, "genre": "news"}) for year, score in dated])
    study(index, "red tape", uses(0, 1))
    assert cells(index.analysis("readings_by_field", phrase="Heavy metal"), "value", "scored", "literal_share") == [
        ("999", 2, 1),
        ("1990", 2, 0.5),
    ]
    assert cells(index.analysis("readings_by_field", field="genre", top=1), "value", "literal_share") == [
        ("news", 0.75)
    ]


def test_readings_by_form(index):
    forms = [("heavy metals", 0.9), ("heavy metals", 0.8), ("heavy metal", 0.1)]
    study(index, "heavy metal", [use(score, match=form) for form, score in forms])
    assert cells(index.analysis("readings_by_form"), "form", "literal", "idiomatic") == [
        ("heavy metals", 2, 0),
        ("heavy metal", 0, 1),
    ]


def test_telling_words(index):
    study(index, "heavy metal", [use(0.9, "The toxic, toxic ")] * 4 + [use(0.1, "the ", right=" band.")] * 4)
    z = math.log(81) / math.sqrt(2 / 4.5 + 2 / 0.5)
    assert cells(index.analysis("telling_words"), "word", "literal", "idiomatic", "z") == [
        ("toxic", 4, 0, pytest.approx(z)),
        ("the", 4, 4, 0),
        ("band", 0, 4, pytest.approx(-z)),
    ]


def test_fixedness(tiny):
    score = Scorer(tiny, "crm").score("heavy metal").score
    assert cells(tiny.analysis("fixedness"), "phrase", "perturbed", "rival", "fixedness", "score") == [
        ("heavy metal", 3, "dense metal", pytest.approx(4 / 7), score)
    ]


def test_unlisted_idioms(index):
    discovered = [found("red tape"), found("zz top", "name"), found("move the needle")]
    index.save_discoveries("a", setup(), discovered, corpus="wiki")
    assert cells(index.analysis("unlisted_idioms"), "rank", "phrase") == [(3, "move the needle")]


def test_figurative_words(index):
    scores = {"hand in hand": 0.1, "in hand": 0.2, "left hand": 0.9, "red tape": 0.1, "red car": 0.9}
    index.save_scores("a", [result(phrase, "text", score) for phrase, score in scores.items()])
    assert cells(index.analysis("figurative_words"), "word", "idioms", "phrases", "examples") == [
        ("hand", 2, 3, ["hand in hand", "in hand"]),
        ("tape", 1, 1, ["red tape"]),
        ("red", 1, 2, ["red tape"]),
    ]
