import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from literality import InputError, Scorer, evaluate, sweep
from scorer.evaluation import statistics

rows_with_draws = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=20)


def by_scenario(evidence):
    """Scores a row by the number that opens its scenario."""
    return float(evidence.scenario.split()[0]) if evidence.scenario[0].isdigit() else None


def rated(write, rows, name="rated.tsv"):
    return write(name, "phrase\tscenario\trating\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows))


@given(rows_with_draws)
def test_measures_of_a_resample_equal_scipys(rows):
    scores, ratings, draws = np.array(rows, float).T
    x, y = (np.repeat(column, draws.astype(int)) for column in (scores, ratings))
    assume(len(set(x)) > 1 and len(set(y > 1)) > 1)
    assert statistics.spearman(scores, ratings)(draws) == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-9)
    assert statistics.pearson(scores, ratings)(draws) == pytest.approx(stats.pearsonr(x, y)[0], abs=1e-9)
    wins = [(a > b) + (a == b) / 2 for a, b in itertools.product(x[y > 1], x[y <= 1])]
    assert statistics.auc(scores, ratings > 1)(draws) == pytest.approx(np.mean(wins))


def test_macro_f1():
    predicted, literal = np.array([1, 1, 1, 0, 0, 0, 0], bool), np.array([1, 1, 0, 1, 1, 0, 0], bool)
    assert statistics.macro_f1(predicted, literal)(np.ones(7)) == pytest.approx((4 / 7 + 4 / 7) / 2)


def test_a_threshold_never_sees_the_rows_that_it_labels():
    scores, literal = np.array([1.0, 2, 11, 12]), np.array([0, 1, 0, 1], bool)
    assert statistics.held_out_labels(scores, literal, np.array([0, 0, 1, 1])).tolist() == [0, 0, 1, 1]


def test_repeating_a_phrases_rows_does_not_narrow_the_interval():
    scores, noise = np.random.default_rng(0).normal(size=(2, 40))
    once = statistics.estimate(statistics.pearson(scores, scores + noise), np.arange(40))
    often = statistics.estimate(
        statistics.pearson(scores.repeat(9), (scores + noise).repeat(9)), np.arange(40).repeat(9)
    )
    assert once[1] == pytest.approx(often[1])
    assert once[1][0] < once[0] < once[1][1]


def test_a_graded_file(tiny, write):
    rows = [
        ("heavy metal", "9 in a long river", 1.0),
        ("Heavy Metal", "2 bands", 0.0),
        ("heavy metal", "1 more", 0.9),
        ("dense metal", "5 of it", 0.5),
        ("red herring", "Red herring.", 0.2),
    ]
    mine, *trivial = evaluate(Scorer(tiny, by_scenario), rated(write, rows))
    scores, ratings = [9, 2, 1, 5, 3.5], [row[2] for row in rows]
    assert (mine.rows, mine.coverage, mine.real_scenarios, mine.pairs) == (5, 0.8, 4, 2)
    assert mine.figures == pytest.approx(
        {
            "spearman": stats.spearmanr(scores, ratings)[0],
            "pearson": stats.pearsonr(scores, ratings)[0],
            "spearman_scored": stats.spearmanr(scores[:4], ratings[:4])[0],
            "spearman_real_scenarios": stats.spearmanr(scores[:4], ratings[:4])[0],
            "within_phrase": 0.5,
        }
    )
    predicted = {each.method: each.scores.tolist() for each in trivial}
    assert predicted["short scenario"] == [-5, -2, -2, -3, -2]
    assert predicted["few KB senses"] == [-5, -5, -5, 0, -3]
    assert predicted["rare first word"] == pytest.approx(-np.log1p([5, 5, 5, 2, 0]))
    assert predicted["frequent phrase"] == pytest.approx(np.log1p([4, 4, 4, 2, 0]))


def test_several_methods_and_files_on_the_command_line(tiny, cli, write, tmp_path):
    binary = rated(write, [(f"phrase {n}", f"{n % 2 * 50 + n} words", n % 2) for n in range(30)], "$bin$ary.tsv")
    graded = rated(write, [("heavy metal", "1", 1), ("dense metal", "2", 2), ("heavy alloy", "3", 3)])
    own = write("own.py", "def first(evidence):\n    return float(evidence.scenario.split()[0])\n")
    command = ("evaluate", binary, graded, "--method", f"{own}:first", "--method", "crm", "--alpha", "0.5")
    rows = cli(*command, "--no-trivial", "--json", "--plot", tmp_path / "plot.png").rows
    assert [(row["method"], row["coverage"]) for row in rows] == [("first", 1), ("crm", 0), ("first", 1), ("crm", 1)]
    assert (rows[0]["macro_f1"], rows[0]["auc"], rows[2]["spearman"], rows[3]["parameters"]["alpha"]) == (1, 1, 1, 0.5)
    assert (rows[1]["macro_f1"], rows[1]["auc"]) == (None, None)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "(frequent phrase)" in cli(*command).stdout
    assert "no parameter k" in cli(*command, "--k", "3", status=1).stderr
    assert ".png" in cli(*command, "--plot", tmp_path / "plot.doc", status=1).stderr


@pytest.mark.parametrize(
    "options", [{"method": "crm"}, {"method": "crm-ranked", "list_length": 3, "similarity": "pearson"}]
)
def test_each_cell_of_a_sweep_is_that_evaluation(tiny, write, tmp_path, options):
    scenarios = itertools.product(["heavy metal", "dense metal", "red herring"], ["river", "guitar", "beam toxic"])
    path = rated(write, [(*pair, n * 7 % 9) for n, pair in enumerate(scenarios)])
    scorer = Scorer(tiny, min_windows=1, **options)
    (grid,) = sweep(scorer, path, steps=2, measure="pearson", plot=tmp_path / "map.svg")
    for cell in grid.cells():
        one = Scorer(tiny, min_windows=1, alpha=cell["alpha"], lambda_=cell["lambda"], **options)
        assert cell["pearson"] == pytest.approx(evaluate(one, path, trivial=False)[0].figures["pearson"], abs=1e-6)
    assert {"alpha": grid.best_alpha, "lambda": grid.best_lambda, "pearson": grid.tuned} in list(grid.cells())
    assert grid.tuned == grid.grid.max() > grid.grid.min()
    assert "<svg" in (tmp_path / "map.svg").read_text()


def test_sweep_on_the_command_line(tiny, cli, write):
    path = rated(write, [("heavy metal", "river", 1), ("dense metal", "beam", 2), ("heavy alloy", "", 3)])
    assert len(cli("sweep", path, "--json").rows[0]["cells"]) == 121
    assert "On held-out phrases" in cli("sweep", path).stdout
    assert "no α and λ" in cli("sweep", path, "--method", "baseline", status=1).stderr


def test_ratings_that_do_not_vary_are_refused(tiny, write):
    with pytest.raises(InputError, match="different ratings"):
        evaluate(Scorer(tiny, "crm"), rated(write, [("heavy metal", "", 1)] * 3))
