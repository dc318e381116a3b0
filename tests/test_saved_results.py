import random
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest
from made_up_results import cells, found, result, setup, study, use

from indexer.stores.migrate import migrate_to
from literality import Index


def assert_summaries_agree(index):
    """`phrases` is kept by triggers. It must say what a plain aggregate of `scores` does."""
    plain = """SELECT phrase, corpus, method, count(*) FILTER (WHERE scenario IS NOT NULL) AS scored,
                      avg(score) FILTER (WHERE scenario IS NOT NULL) AS mean_score,
                      stddev_samp(score) FILTER (WHERE scenario IS NOT NULL) AS score_deviation,
                      count(*) FILTER (WHERE scenario IS NOT NULL AND reading = 'literal') AS literal,
                      min(score) FILTER (WHERE scenario IS NULL) AS score_alone
               FROM scores WHERE score IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
    expected, kept = index.sql(plain), index.sql("SELECT * FROM phrases ORDER BY 1, 2, 3")
    for wanted, row in zip(expected, kept, strict=True):
        assert {name: row[name] for name in wanted} == pytest.approx(wanted)


def test_the_latest_score_is_current_through_any_saves_and_drops(index):
    chance, history = random.Random(0), {}
    for _ in range(40):
        run = chance.choice("abc")
        if chance.random() < 0.2 and any(key[0] == run for key in history):
            index.drop("run", run)
            history = {key: score for key, score in history.items() if key[0] != run}
        else:
            method, corpus, alpha = chance.choice(["blend", "skim"]), chance.choice("xy"), chance.choice([1, 2])
            pairs = {(chance.choice(["a b", "c d"]), chance.choice(["s", "t", "u", None])) for _ in range(5)}
            rows = []
            for pair in sorted(pairs, key=str):
                score = chance.choice([None, 0.0, round(chance.random(), 4), round(chance.random(), 4)])
                history.pop(key := (run, alpha, *pair, corpus, method), None)
                history[key] = score
                rows.append(result(*pair, score, method=method, corpus=corpus, alpha=alpha))
            index.save_scores(run, rows)
        latest = {key[2:]: (key[0], score) for key, score in history.items()}
        saved = cells(index.sql("SELECT phrase, scenario, corpus, method, run, score FROM scores"))
        assert sorted(saved, key=str) == sorted(((*key, *rest) for key, rest in latest.items()), key=str)
        assert len(index.sql("SELECT 1 FROM score_history")) == len(history)
        assert_summaries_agree(index)


def test_writers_at_once_leave_one_current_row_a_result(index):
    def save(number):
        rows = [result(f"phrase {n % 3}", f"scenario {n}", number / 30) for n in range(20)]
        index.save_scores(f"run {number % 4}", rows[:: 1 if number % 2 else -1])
        study(index, "red tape", [use(0.1), use(0.9)], run=f"run {number % 4}")
        if number % 6 == 5:
            index.sql("DELETE FROM run WHERE name = 'run 1'", write=True)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(save, range(24)))
    assert [len(index.sql(f"SELECT 1 FROM {view}")) for view in ("scores", "studies", "scored_occurrences")] == [
        20,
        1,
        2,
    ]
    index.sql("DELETE FROM job", write=True)
    assert_summaries_agree(index)


def test_a_study_is_summed_up_and_the_latest_speaks_for_its_phrase(index):
    index.save_scores("default", [result("red tape", "by hand", 0.3), result("red tape", None, 0.2)])
    study(index, "red tape", [use(0.5)], run="early", alpha=1)
    uses = [use(np.float32(0.75), fields={"year": 1999}), use(0.25), use(0.25), use(None, "\0\t\\N\ud800")]
    study(index, "red tape", uses, run="late")
    study(index, "red tape", [use(0.9)], run="late", method="skim")
    names = ("run", "per_million", "sampled", "scored", "mean_score", "score_deviation", "literal_share")
    scores = [0.75, 0.25, 0.25]
    assert cells(index.sql("SELECT * FROM studies WHERE method = 'blend'"), *names) == [
        pytest.approx(("late", 25, 4, 3, statistics.mean(scores), statistics.stdev(scores), 1 / 3))
    ]
    assert cells(index.sql("SELECT method, source, scored, score_alone FROM phrases ORDER BY 1")) == [
        ("blend", "study", 3, 0.2),
        ("skim", "study", 1, None),
    ]
    assert cells(index.sql("SELECT score FROM scored_occurrences WHERE fields ->> 'year' = '1999'")) == [(0.75,)]
    assert cells(index.list("run"), "run", "scores", "studies", "occurrences") == [
        ("default", 2, 0, 0),
        ("early", 0, 1, 1),
        ("late", 0, 2, 5),
    ]
    index.drop("run", "late")
    assert cells(index.sql("SELECT run, score FROM scored_occurrences")) == [("early", 0.5)]


def test_studies_that_overlap_count_each_occurrence_once(index):
    study(index, "red tape", [use(0.1, "old "), use(0.1, "new "), use(0.1, "new ")])
    study(index, "red tape", [use(0.2, "new "), use(0.2, "newer ")], conditions=["year>2000"])
    study(index, "red tape", [use(0.3, "new ")], corpus="news")
    assert cells(index.sql("SELECT corpus, left_context, score FROM scored_occurrences ORDER BY 1, 2, 3")) == [
        ("news", "new ", 0.3),
        ("wiki", "new ", 0.1),
        ("wiki", "new ", 0.2),
        ("wiki", "newer ", 0.2),
        ("wiki", "old ", 0.1),
    ]
    assert len(index.sql("SELECT 1 FROM occurrence_history")) == 6


def test_a_job_is_replaced_whole_or_not_at_all(index):
    def lines(count, fail=False):
        for line in range(count):
            if line == 1:  # Whatever makes the rows may read, and save to the same run.
                index.save_scores("mine", [result("red tape", str(index.sql("SELECT 1")), 0.1)])
            yield use(0.1, phrase="red tape", line=line, start=3, end=11)
        if fail:
            raise KeyboardInterrupt

    def saved():
        return cells(index.sql("SELECT file, line, start_offset, end_offset FROM occurrence_history ORDER BY 1, 2"))

    index.save_scan("mine", setup(), lines(3), file="a.txt")
    index.save_scan("mine", setup(), lines(1), file="b.txt")
    before = saved()
    with pytest.raises(KeyboardInterrupt):
        index.save_scan("mine", setup(), lines(2, fail=True), file="a.txt")
    with pytest.raises(Exception, match="null value"):
        index.save_scan("mine", setup(), [use(0.1)], file="a.txt")
    assert (len(before), saved()) == (4, before)
    index.save_scan("mine", setup(), lines(1), file="a.txt")
    assert saved() == [("a.txt", 0, 3, 11), ("b.txt", 0, 3, 11)]


def test_the_latest_discoveries_outlast_their_corpus(tiny):
    assert tiny.discoveries() == []
    tiny.save_discoveries("first", setup(), [found("old hat")], corpus="default")
    tiny.save_discoveries("second", setup("skim"), [found("red tape"), found("new york", "name")], corpus="default")
    assert cells(tiny.discoveries(), "rank", "phrase", "kind") == [(1, "red tape", "idiom"), (2, "new york", "name")]
    tiny.drop("corpus", "default")
    tiny.drop("run", "second")
    assert cells(tiny.discoveries("default"), "phrase") == [("old hat",)]


def test_a_reader_saves_nothing(index):
    url = f"{index.settings.postgres_url}&options=-crole%3Dpg_read_all_data"
    with Index(postgres_url=url) as reader:
        assert [
            reader.save_scores("run", [result("red tape", None, 0.1)]),
            study(reader, "red tape", [use(0.1)]),
            reader.save_scan("run", setup(), [], file="a.txt"),
            reader.save_discoveries("run", setup(), [found("red tape")], corpus="wiki"),
        ] == [False] * 4
    assert index.list("run") == []


def test_a_phrase_too_long_for_an_index_is_still_saved(index):
    index.save_scores("run", [result(random.Random(0).randbytes(5000).hex(), None, None)])
    assert cells(index.sql("SELECT length(phrase) FROM scores")) == [(500,)]


def test_scores_from_before_set_ups_are_migrated(home, new_database):
    migrate_to(url := new_database(), "0005")
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(
            """SET search_path = literality;
               INSERT INTO run (name) VALUES ('old'), ('new');
               INSERT INTO score (run_id, key, phrase, scenario, method, score, corpus, kbs, parameters, scored_at)
               SELECT id, gen_random_uuid(), 'red tape', 'é', 'blend', id / 10.0, 'wiki', '{wordnet}',
                      '{"window": 20, "alpha": 0.5}', now() - (3 - id) * interval '1 day' FROM run"""
        )
    migrate_to(url)
    with Index(postgres_url=url, home=home) as index:
        assert cells(index.sql("SELECT scored, mean_score FROM phrases")) == [(1, 0.2)]
        index.save_scores("old", [result("red tape", "é", 0.3, window=20, alpha=0.5)])
        saved = index.sql("SELECT run, score, current FROM score_history ORDER BY 2")
        assert cells(saved) == [("new", 0.2, False), ("old", 0.3, True)]
