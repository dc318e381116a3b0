import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from literality import Index, InputError, Scorer, StoreError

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
