"""Studies: their samples, intervals and evidence, and what they save."""

import csv
import pickle
import sys
from array import array
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.corpus import occurrences
from literality import Index, InputError, Scorer, study
from scorer.studying import intervals

SHARED = "The minister is in hot water over her expenses."
KITCHEN = ["Rinse the cups in hot water.", "Pour hot water over the tea.", f"We ate soup. {SHARED} Then we left."]
NEWS = [
    {"id": "n1", "title": "=Mayor", "date": "2012-05-01", "text": "The mayor is in hot water over a scandal."},
    {"id": "n2", "date": "2012-07-01", "text": f"Parliament met all day. “{SHARED}” So it is said."},
    {"id": "n3", "date": "2014-01-01", "text": f"Voters are angry. {SHARED}"},
    {"id": "n4", "text": "Nothing else of note happened in the whole of that long week."},
]


def marked(evidence):
    """A method that costs nothing: 1 if the sentence says so."""
    return float("literal" in evidence.whole_scenario)


@pytest.fixture
def two(index):
    index.ingest_texts(KITCHEN, corpus="kitchen")
    index.ingest_texts(NEWS, corpus="news")
    return index


@pytest.fixture(autouse=True)
def no_default_vectors(monkeypatch):
    monkeypatch.setattr("indexer.lexical.vectors.ensure_vectors", lambda *_: None)  # a large download


def test_two_corpora_are_compared_on_one_evidence(two):
    found = study(two, ["hot water", "Hot Water", "red tape"], corpora=["kitchen", "news"])
    assert [(row.phrase, row.corpus, row.count, row.scored) for row in found] == [
        *(("hot water", "kitchen", 3, 3), ("hot water", "news", 3, 3)),
        *(("red tape", "kitchen", 0, 0), ("red tape", "news", 0, 0)),
    ]
    kitchen, news, absent, _ = found
    assert (kitchen.literal_share, news.idiomatic_share) == (pytest.approx(2 / 3), 1)
    assert kitchen.per_million_low < kitchen.per_million == two.count("hot water", corpus="kitchen").per_million
    assert (absent.per_million, absent.literal_share) == (0, None) and absent.per_million_high > 0
    assert news.idiomatic_share_low < 0.5  # three occurrences say little, though they are all there are

    alone = Scorer(two, corpus="news", run=None).score("hot water", SHARED).score
    assert [row["score"] for row in found.occurrences() if row["text"] == SHARED] == pytest.approx(
        [alone] * 2, abs=2e-3
    )
    assert f"“{SHARED}”" in [row["text"] for row in found.occurrences()]
    for options, evidence in (({}, "news"), ({"evidence": "kitchen"}, "kitchen")):
        for corpora in (["kitchen", "news"], ["news", "kitchen"]):
            assert study(two, "red tape", corpora=corpora, method=marked, **options).setup["corpus"] == evidence


def test_each_occurrence_of_a_sentence_is_scored_where_it_stands(index):
    index.ingest_texts(
        ["I poured hot water on the tea leaves in the pot, but the mayor is in hot water over a scandal."]
    )
    rows = sorted(study(index, "hot water", sample=None).occurrences(), key=lambda row: len(row["left"]))
    assert rows[0]["score"] > rows[1]["score"] + 0.2


def test_the_command_prints_writes_and_saves(two, cli, write, tmp_path):
    phrases = write("phrases.csv", "\ufeffPhrase;note\nhot water;x\n;\n?!;y\n")
    arguments = ("study", phrases, "red tape", "--corpus", "news", "--corpus", "kitchen", "--run", "first")
    printed = cli(*arguments, "--all", "--output", tmp_path / "out.csv")
    assert "100% (29–100)" in printed.stdout.splitlines()[1] and "line 4" in printed.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        written = {row["document"]: row for row in csv.DictReader(file) if row["corpus"] == "news"}
    assert (written["n1"]["text"], written["n1"]["reading"]) == (NEWS[0]["text"], "idiomatic")
    assert not written["n1"]["title"].startswith("=")

    rows = cli(*arguments, "--json").rows  # which replaces what the first saved
    saved = two.sql("SELECT * FROM study_history WHERE run = 'first' ORDER BY phrase, corpus DESC")
    for name in ("phrase", "corpus", "words", "sampled", "literal_share", "mean_score", "evidence_corpus"):
        assert [row[name] for row in saved] == pytest.approx([row[name] for row in rows], abs=1e-6)
    (mayor,) = two.sql("SELECT * FROM scored_occurrences WHERE document = 'n1'")
    assert mayor["left_context"] + mayor["match"] + mayor["right_context"] == NEWS[0]["text"]
    assert (mayor["fields"], mayor["reading"]) == ({"date": "2012-05-01"}, "idiomatic")
    assert two.sql("SELECT * FROM scores") == []


def test_where_and_by(two):
    by_year = study(two, "hot water", corpora="news", by="date", method=marked)
    assert [(row.where, row.count, row.words) for row in by_year] == [
        *(("date=2012", 2, 26), ("date=2014", 1, 12), ('date=""', 0, 12))
    ]
    for typed in ("date >= 2013", "DATE≥2013"):
        (row,) = study(two, "hot water", corpus="news", where=typed, method=marked)
        assert (row.where, row.count, row.per_million) == ("date>=2013", 1, pytest.approx(1e6 / 12))
    assert len(two.sql("SELECT * FROM studies")) == 4
    (none,) = study(two, "hot water", corpora="news", where="date=1999", by="date", method=marked)
    assert (none.count, none.per_million) == (0, None)


def test_bad_input_fails_before_any_scoring(two, cli, tmp_path):
    def never(evidence):
        pytest.fail("It was scored.")

    for given_, message in [
        ({"phrases": "missing.csv"}, "missing.csv"),
        ({"phrases": []}, "no phrase"),
        ({"corpora": ["news", "nope"]}, "no corpus named 'nope'"),
        ({"corpora": None}, "Choose a corpus"),
        ({"evidence": "nope"}, "no corpus named 'nope'"),
        ({"corpora": ["news", "kitchen"], "where": "date=2012"}, "'kitchen' have no field 'date'"),
        ({"by": "genre"}, "no field 'genre'"),
        ({"sample": 0}, "1 to 20,000"),
        ({"output": tmp_path / "out.doc"}, "which format"),
        ({"run": " "}, "name of a run"),
    ]:
        with pytest.raises(InputError, match=message):
            study(two, **{"phrases": "hot water", "corpora": "news", "method": never} | given_)
    assert "not both" in cli("study", "hot water", "--all", "--sample", 3, status=2).stderr


def test_a_read_only_role_studies_and_saves_nothing(two, capsys):
    with Index(postgres_url=two.settings.postgres_url + "&options=-c%20default_transaction_read_only%3Don") as other:
        assert study(other, "hot water", corpora="news", method=marked, run="mine")[0].scored == 3
    assert "nothing is saved" in capsys.readouterr().err and two.sql("SELECT * FROM studies") == []


@pytest.mark.parametrize("pool", [5_000, 300])
def test_repeats_count_as_occurrences_and_are_scored_once(index, monkeypatch, pool):
    """With the smaller pool, the search server thins the passages first."""
    monkeypatch.setattr(occurrences, "POOL", pool)
    index.ingest_texts([*["Always the same literal red tape."] * 600, *(f"Red tape {n}." for n in range(400))])
    seen = Counter()

    def counted(evidence):
        seen[evidence.scenario] += 1
        return marked(evidence)

    found = study(index, "red tape", sample=150, method=counted)
    (row,) = found
    assert (row.count, row.sampled, max(seen.values())) == (1_000, 150, 1)
    assert 0.45 < row.mean_score_low < 0.6 < row.mean_score_high < 0.75
    assert len({each["document"] for each in found.occurrences()}) == 150
    assert (
        list(study(index, "red tape", sample=150, method=marked).occurrences())[9]["document"]
        == (list(found.occurrences())[9]["document"])
    )
    (every,) = study(index, "red tape", sample=None, method=marked, run=None)
    assert (every.sampled, every.mean_score) == (1_000, 0.6)


def test_a_phrase_that_comes_in_bursts_has_a_less_certain_rate(index, monkeypatch):
    filler = "So " + "it goes " * 70 + "on. "
    index.ingest_texts(f"Red tape {n}. {filler}" + f"Hot water {n}. {filler}" * 20 * (n < 20) for n in range(400))
    for pool in (5_000, 200):
        monkeypatch.setattr(occurrences, "POOL", pool)
        even, bursty = study(index, ["red tape", "hot water"], sample=1, method=marked)
        widths = [row.per_million_high - row.per_million_low for row in (even, bursty)]
        assert even.count == bursty.count and widths[1] / widths[0] == pytest.approx(20**0.5, rel=0.2)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_occurrences(index, monkeypatch):
    blocks, peaks, write = [], [], pickle.dumps
    # Every occurrence goes through the spool, as it is drawn and as it is scored.
    monkeypatch.setattr(pickle, "dumps", lambda row: (blocks.append(sys.getallocatedblocks()), write(row))[1])
    for size in (6_000, 12_000):
        index.ingest_texts(("Some red tape. " + "And so it goes on. " * 30) * 100 for _ in range(size // 100))
        blocks = array("q")
        study(index, "red tape", sample=None, method=marked, run=None)
        peaks.append(max(blocks))
    assert peaks[1] - peaks[0] < 12_000  # less than one object for each further occurrence


def test_independent_occurrences_get_the_textbook_intervals():
    share, rate = intervals.share([1] * 5 + [0] * 15, [1] * 20), intervals.rate_per_million(10, 10**6, 1)
    assert (share.low, share.high) == pytest.approx((0.0866, 0.4910), abs=0.01)
    assert (rate.low, rate.high) == pytest.approx((4.795, 18.39), abs=0.01)


@pytest.mark.parametrize(("documents", "truth", "agreement"), [(15, 0.5, 0.8), (60, 0.1, 0.5), (60, 0.02, 0.9)])
def test_the_intervals_hold_the_truth_when_documents_cluster(documents, truth, agreement):
    chance, held, spread = np.random.default_rng(0), np.zeros(2), 1 / agreement - 1
    for _ in range(500):
        sizes = chance.geometric(0.25, chance.poisson(documents))
        hits = chance.binomial(sizes, chance.beta(truth * spread, (1 - truth) * spread, len(sizes)))
        share = intervals.share(hits, sizes)
        rate = intervals.rate_per_million(sizes.sum(), 10**6, (sizes**2).sum() / sizes.sum())
        held += [share.low <= truth <= share.high, rate.low <= 4 * documents <= rate.high]
    assert (held / 500 > 0.93).all(), held / 500


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).filter(any), min_size=1, max_size=20))
def test_an_interval_holds_its_estimate(documents):
    hits, sizes = [own for own, _ in documents], [sum(each) for each in documents]
    share, other = intervals.share(hits, sizes), intervals.share(np.subtract(sizes, hits), sizes)
    assert 0 <= share.low <= share.value <= share.high <= 1
    assert share.low == pytest.approx(1 - other.high)
