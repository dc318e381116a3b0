import itertools
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.stores.search import SearchServer
from literality import Index, InputError, Scorer, StoreError
from scorer.contexts.similarity import cosine

PAIR = ("heavy metal", "The river is polluted with heavy metals.")


def frequencies(index):
    query = "SELECT perturbation, frequency FROM perturbation_frequencies WHERE phrase = 'heavy metal' ORDER BY rank"
    return {row["perturbation"]: row["frequency"] for row in index.sql(query)}


def test_a_result_names_what_made_it(tiny):
    result = Scorer(tiny, "crm", alpha=0.5).score(*PAIR)
    assert (result.method, result.corpus, result.vectors) == ("crm", "default", "three")
    assert result.kbs == ["senses", "wordnet"]
    paper = {"lambda": 0.1, "window": 20, "min_windows": 10, "base": 2, "threshold": 0.5, "perturbations": 7}
    assert result.parameters.items() >= {"alpha": 0.5, **paper}.items()


def test_a_result_can_be_replayed(tiny):
    result = Scorer(tiny, "crm", lambda_=0.7).score(*PAIR)
    assert list(Scorer(tiny, result.method, **result.parameters).score_many([result.as_dict()])) == [result]


def test_no_evidence_gives_a_reason_and_never_zero(tiny):
    rows = ["red herring", "purple beam", "", "metal", ("heavy metal", "x" * 200_000), ("heavy metal", "Not here")]
    *nulls, scored = Scorer(tiny, "crm").score_many(rows)
    causes = ["does not occur", "perturbations occurs", "no words", "one word", "at most 100,000"]
    for result, cause in zip(nulls, causes, strict=True):
        assert result.score is None
        assert cause in result.reason
    assert scored.score > 0
    with pytest.raises(InputError, match="one word"):
        Scorer(tiny, "crm").score("metal")


@pytest.mark.parametrize("method", ["crm", "crm-ranked"])
def test_a_score_does_not_depend_on_its_batch_or_thread(tiny, method):
    scorer = Scorer(tiny, method, min_windows=1)
    pairs = [("dense metal", "beam"), PAIR, ("heavy alloy", None), ("Heavy-Metals", "guitar")]
    alone = [scorer.score(*pair).score for pair in pairs]
    assert None not in alone
    assert [result.score for result in scorer.score_many(pairs[::-1])] == alone[::-1]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda pair: scorer.score(*pair).score, pairs * 4)) == alone * 4


@pytest.fixture
def varied(tiny, write):
    """Rows for phrases that are rare, kept whole, too frequent for that, and absent."""
    chance = random.Random(0)
    occurrences = {"heavy metal": 1200, "dense metal": 300, "heavy alloy": 40, "big house": 150, "large house": 5}
    words = [f"w{n}" for n in range(40)]
    texts = [
        " ".join([*chance.choices(words, k=4), phrase, *chance.choices(words, k=3)])
        for phrase, times in occurrences.items()
        for _ in range(times)
    ]
    tiny.ingest(write("varied.jsonl", texts))
    vectors = "".join(f"{word} {' '.join(str(chance.gauss(0.3, 1)) for _ in range(8))}\n" for word in words)
    tiny.load_vectors(write("eight.txt", vectors), name="three")
    return [(phrase, scenario) for phrase in [*occurrences, "red herring"] for scenario in (None, "w1 w2", "w7 w30 w9")]


def forget(owner):
    owner.execute("TRUNCATE phrase_count, perturbation_count, profile")


@pytest.mark.parametrize("method", ["crm", "crm-ranked"])
def test_a_stored_profile_gives_what_a_new_one_does(tiny, varied, owner, method):
    scorer = Scorer(tiny, method)
    cold = list(scorer.score_many(varied, explain=True))
    assert len({result.score for result in cold}) > 12
    assert list(scorer.score_many(varied, explain=True)) == cold
    forget(owner)
    assert [scorer.score(*pair).score for pair in varied[::-1]] == [result.score for result in cold[::-1]]
    shown = next(result.explanation for result in cold if (result.phrase, result.scenario) == ("big house", "w1 w2"))
    if method == "crm":
        # The lines are fetched apart from the vectors, and must still be theirs.
        best = shown["windows"][0]
        ((window, scenario),) = scorer.apply(lambda e: e.vectors([best["left"] + best["right"], "w1 w2"]), ["a b"])
        assert best["similarity"] == pytest.approx(cosine(window[None], scenario)[0], abs=1e-4)
    assert (shown["global_windows"], shown["local_windows"]) == (100, 37)


def test_a_known_phrase_needs_a_search_only_if_some_of_its_windows_are_not_kept(tiny, varied, monkeypatch):
    scorer = Scorer(tiny, "crm")
    list(scorer.score_many(phrase for phrase, _ in varied))
    requests, search = [], SearchServer.search
    monkeypatch.setattr(SearchServer, "search", lambda *given, **more: requests.append(1) or search(*given, **more))
    for phrase, searches in {"dense metal": 0, "big house": 0, "red herring": 0, "heavy metal": 1}.items():
        requests.clear()
        scorer.score(phrase, "w3 w4")
        assert len(requests) == 1 + searches  # the first shows that the index is whole


def test_a_profile_is_never_stale(tiny, owner, write):
    scores = []

    def check(**options):
        scores.append(Scorer(tiny, "crm", **options).score(*PAIR).score)
        with owner.transaction():
            owner.execute("CREATE TEMPORARY TABLE aside AS TABLE profile")
            forget(owner)
        assert Scorer(tiny, "crm", **options).score(*PAIR).score == scores[-1]
        owner.execute("INSERT INTO profile TABLE aside ON CONFLICT DO NOTHING; DROP TABLE aside")

    check()
    for options in ({"window": 1}, {"max_windows": 2}, {"perturbations": 1}, {"kbs": []}):
        check(**options)
    tiny.load_kb(write("senses.jsonl", [{"phrase": "heavy metal", "text": "river guitar"}]))
    check()
    tiny.load_vectors(write("three.txt", "river 1 2 0\nguitar 0 1 0\nbeam 1 0 1\ntoxic 1 0 1\n"))
    check()
    tiny.ingest(write("more.txt", "Beam heavy metal beam."))
    check()
    assert len(set(scores)) == len(scores)


def test_eight_scorers_at_once_give_the_answers_of_one(tiny, varied, owner, write):
    alone = dict(zip(varied, (result.score for result in Scorer(tiny, "crm").score_many(varied)), strict=True))
    orders = [random.Random(seed).sample(varied, len(varied)) for seed in range(8)]
    expected = [[alone[pair] for pair in order] for order in orders]

    def in_a_thread(order):
        # Small batches, so that each scorer meets what the others have just stored.
        scorer = Scorer(tiny, "crm")
        return [result.score for at in range(0, len(order), 6) for result in scorer.score_many(order[at : at + 6])]

    def in_a_process(order):
        rows = write(f"rows-{orders.index(order)}.jsonl", [{"phrase": a, "scenario": b} for a, b in order])
        command = [sys.executable, "-m", "literality", "score", "--file", rows, "--method", "crm", "--json"]
        return [json.loads(line)["score"] for line in subprocess.check_output(command).splitlines()]

    for scores_of in (in_a_thread, in_a_process):
        forget(owner)
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(scores_of, orders)) == expected
        assert len(tiny.sql("SELECT * FROM scores")) == len(varied)


def test_score_many_is_lazy(tiny):
    assert next(Scorer(tiny, "crm").score_many(itertools.repeat(PAIR))).score > 0


def test_explanation(tiny):
    result = Scorer(tiny, "crm", kbs="senses", min_windows=1, alpha=0.5).score("heavy metal", "river", explain=True)
    shown = result.explanation
    assert (shown["occurrences"], shown["local_windows"]) == (4, 2)
    assert [window["left"] for window in shown["windows"][:2]] == ["River ", "Toxic "]
    assert [each["text"] for each in shown["candidates"] if each["matched"]] == ["toxic river", "Heavy metal: toxic"]
    assert [(each["perturbation"], each["frequency"]) for each in shown["perturbations"]] == [
        ("dense metal", 2),
        ("heavy alloy", 1),
    ]
    assert sum(each["similarity"] for each in shown["perturbations"]) / 2 == pytest.approx(result.score)


def test_frequencies_are_in_sql_and_never_stale(tiny, write):
    scorer = Scorer(tiny, "crm")
    before = scorer.score(*PAIR).score
    stored = frequencies(tiny)
    assert list(stored.items())[:2] == [("dense metal", 2), ("heavy alloy", 1)]
    assert stored["big metal"] == 0
    assert scorer.score(*PAIR).score == before
    tiny.ingest(write("more.txt", "Guitar big metals. Guitar big metal. Guitar big metal."))
    assert frequencies(tiny) == {}
    assert scorer.score(*PAIR).score != before
    assert frequencies(tiny)["big metal"] == tiny.count("big metal").count == 3


def test_runs_keep_their_scores_whatever_is_loaded_or_dropped(tiny, write):
    scores = [Scorer(tiny, "crm", run="first").score(*PAIR).score for _ in range(2)]
    Scorer(tiny, "crm", run=None).score(*PAIR)
    tiny.ingest(write("more.txt", "Guitar big metal."))
    for kind, name in (("corpus", "default"), ("kb", "senses"), ("vectors", "three")):
        tiny.drop(kind, name)
    assert tiny.sql("SELECT run, score, corpus FROM scores") == [
        {"run": "first", "score": scores[0], "corpus": "default"}
    ]
    tiny.drop("run", "first")
    assert tiny.sql("SELECT * FROM scores") == []


def test_users_text_is_stored_as_text(tiny):
    phrase, scenario = "'; drop table", "100% \\ {a} \0 \ud800 '); DELETE FROM run; --"
    Scorer(tiny, "crm", run="a'b").score(phrase, scenario)
    (row,) = tiny.sql("SELECT phrase, scenario FROM scores WHERE run = %s", ["a'b"])
    assert row["phrase"] == phrase
    assert row["scenario"].endswith("'); DELETE FROM run; --")


def test_a_role_that_can_only_read_gets_the_same_scores(tiny, owner, write):
    role = f"reader_{owner.info.dbname}"
    owner.execute(f"CREATE ROLE {role}")
    owner.execute(f"GRANT USAGE ON SCHEMA literality TO {role}")
    owner.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA literality TO {role}")
    with Index(postgres_url=f"{tiny.settings.postgres_url}&options=-crole%3D{role}") as colleague:
        assert colleague.sql("SELECT current_user AS name") == [{"name": role}]
        theirs = [Scorer(colleague, method).score(*PAIR, explain=True) for method in ("crm", "crm-ranked")]
        with pytest.raises(StoreError, match="can only read"):
            colleague.ingest(write("more.txt", "Red tape."))
        with pytest.raises(StoreError, match="can only read"):
            colleague.drop("corpus", "default")
    assert (tiny.list("run"), frequencies(tiny)) == ([], {})
    assert theirs == [Scorer(tiny, method).score(*PAIR, explain=True) for method in ("crm", "crm-ranked")]
    assert all(result.score for result in theirs)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "crn"}, "There are: .*crm"),
        ({"alpha": 2}, "alpha must be a number from 0 to 1"),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"window": 2.5}, "whole number"),
        ({"similarity": "dice"}, "cosine, pearson"),
        ({"list_length": 5}, "no parameter list_length"),
        ({"kbs": "nope"}, "no KB named 'nope'"),
        ({"vectors": "nope"}, "no vector set named 'nope'"),
    ],
)
def test_bad_options_are_named(tiny, options, cause):
    with pytest.raises(InputError, match=cause):
        Scorer(tiny, **{"method": "crm"} | options).score(*PAIR)
