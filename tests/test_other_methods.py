"""The rest of Wang et al.'s Table 1, and a researcher's own methods, on the corpus of test_crm.py."""

import statistics

import pytest
from test_crm import CANDIDATES, GLOBAL, cos, equation_4, mix

from literality import InputError, NoEvidenceError, Scorer


def test_the_baselines_ignore_scenario_and_kb(tiny):
    result = Scorer(tiny, "baseline").score("heavy metal", "river", explain=True)
    assert (result.score, result.kbs) == (equation_4(GLOBAL), [])
    assert [each["perturbation"] for each in result.explanation["perturbations"]] == ["dense metal", "heavy alloy"]
    plain = Scorer(tiny, "crm-ranked", kbs=[]).score("heavy metal").score
    assert Scorer(tiny, "baseline-ranked").score("heavy metal", "river").score == pytest.approx(plain)


def test_crm_words(tiny, write):
    others = "heavy 2 0 0\nmetal 0 0 2\ndense 2 4 0\nalloy 0 2 2\nthe 0 9 0\n"
    tiny.load_vectors(write("three.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\n" + others))
    phrase, scenario, perturbations = (1, 0, 1), (2 / 3, 1 / 3, 2 / 3), [(1, 2, 1), (1, 1, 1)]

    def expected(context):
        return pytest.approx(statistics.mean(cos(context, each) for each in perturbations), abs=1e-6)

    def score(text, **options):
        return Scorer(tiny, "crm-words", **options).score("heavy metal", text).score

    context = mix((0.9, phrase), (0.1, scenario))
    assert score("The heavy metal guitar", kbs=[]) == expected(context)
    assert score(None, kbs=[]) == score("of the", kbs=[], alpha=0) == expected(phrase)
    first, _, last = (cos(context, each) for each in CANDIDATES)
    kb = mix((first / (first + last), CANDIDATES[0]), (last / (first + last), CANDIDATES[2]))
    assert score("The heavy metal guitar", kbs="senses") == expected(mix((0.1, context), (0.9, kb)))


def test_crm_words_needs_no_occurrence(tiny):
    result = Scorer(tiny, "crm-words", kbs=[]).score("toxic guitar", explain=True)
    assert result.reason == "WordNet has no synonym for any word of the phrase"
    result = Scorer(tiny, "crm-words", kbs=[]).score("guitar beam", explain=True)
    used = result.explanation["perturbations"]
    assert len(used) > 7
    assert {each["frequency"] for each in used} == {0}
    # Each is "guitar" and a word with no vector.
    assert result.score == pytest.approx(cos((0, 1, 1), (0, 1, 0)))


def test_a_function_is_a_method(tiny):
    def rivers(evidence):
        if not evidence.scenario_words:
            raise NoEvidenceError("no scenario")
        return sum("river" in window for window in evidence.windows) / evidence.occurrences

    pairs = [("heavy metal", "any"), ("heavy metal", None), ("red herring", "any")]
    results = list(Scorer(tiny, rivers).score_many(pairs))
    assert [(each.score, each.reason) for each in results] == [
        (0.5, None),
        (None, "no scenario"),
        (None, "the phrase does not occur in the corpus"),
    ]
    assert {row["method"] for row in tiny.sql("SELECT method FROM scores")} == {"rivers"}


def test_functions_never_share_a_name_with_ours_or_as_lambdas(tiny):
    def crm(evidence):
        return evidence.vectors(["A TOXIC river", evidence.words]).sum()

    first = Scorer(tiny, lambda evidence: 2)
    second = Scorer(tiny, lambda evidence: 3)
    for scorer in (first, second, Scorer(tiny, crm)):
        scorer.score("heavy metal")
    saved = tiny.sql("SELECT score FROM scores WHERE method <> 'crm' ORDER BY score")
    assert [row["score"] for row in saved] == [1.5, 2, 3]


def test_what_a_function_may_return(tiny):
    assert Scorer(tiny, lambda evidence: float("nan")).score("heavy metal").score is None
    with pytest.raises(InputError, match="number or None, not str"):
        Scorer(tiny, lambda evidence: "high").score("heavy metal")


def test_a_function_in_a_file_on_the_command_line(tiny, cli, write):
    write("beside.py", "size = len\n")
    path = write("mine.py", "from beside import size\ndef senses(evidence):\n    return size(evidence.candidates)\n")
    assert cli("score", "heavy metal", "--method", f"{path}:senses", "--json").rows[0]["score"] == 5
    assert "no function named 'nope'" in cli("score", "heavy metal", "--method", f"{path}:nope", status=1).stderr
    assert "Cannot import" in cli("score", "heavy metal", "--method", "no_such_module:f", status=1).stderr
