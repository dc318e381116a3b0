import io
import math
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from literality import InputError, Scorer, evaluate, train
from scorer.methods.lstm import context_steps, normalised, probabilities
from scorer.training.split import oversampled, stratified_split


@pytest.fixture
def learnable(tiny, write):
    """Phrases whose rating is the sign of the first number of their first word's vector."""
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(200, 3)) + np.outer(np.arange(200) % 2 * 2 - 1, [4, 0, 0])
    lines = [f"word{n}x {' '.join(map(str, vector))}\n" for n, vector in enumerate(vectors)]
    tiny.load_vectors(write("three.txt", "".join(lines) + "beam 0 0 1\n"))
    return write("rated.csv", "phrase,rating\n" + "".join(f"word{n}x beam,{n % 2}\n" for n in range(200)))


def test_one_step_of_the_lstm_by_hand():
    weights = {
        "input": np.array([[1.0], [0], [2], [-1]]),
        "recurrent": np.zeros((4, 1)),
        "bias": np.zeros(4),
        "output": np.array([[0.0], [0], [0], [0], [1]]),
        "output_bias": np.zeros(5),
    }
    hidden = math.tanh(math.tanh(2) / (1 + math.exp(-1))) / (1 + math.exp(1))
    assert probabilities(weights, np.array([[7.0]]))[4] == pytest.approx(math.exp(hidden) / (4 + math.exp(hidden)))


def test_a_missing_context_is_a_step_of_zeros(tiny):
    scorer = Scorer(tiny, "lstm-crm", kbs="senses", min_windows=1, alpha=0.5, threshold=0.9)
    tiny_words = [("heavy metal", "river"), ("purple beam", "river")]
    no_vector, no_contexts = scorer.apply(lambda evidence: context_steps(evidence, scorer.parameters), tiny_words)
    assert no_vector is None
    assert no_contexts.tolist() == [[1, 0, 0], *[[0, 0, 0]] * 4, [0, 0, 0], [0, 0, 1]]


def test_the_contexts_among_the_steps(tiny, write):
    tiny.load_vectors(write("three.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\nheavy 1 2 3\n"))
    scorer = Scorer(tiny, "lstm-crm", kbs="senses", min_windows=1, alpha=0.5, threshold=0.9)
    (steps,) = scorer.apply(lambda evidence: context_steps(evidence, scorer.parameters), [("heavy metal", "river")])
    expected = [[1, 0, 0], [0.5, 0.375, 0.25], [1, 0, 0.25], [1, 0, 0.5], [1 / 4, 1 / 6, 7 / 12]]
    assert steps[:5] == pytest.approx(np.array(expected))


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 4)), min_size=20, max_size=200), st.integers(0, 9))
def test_no_phrase_is_in_two_parts(rows, seed):
    phrases, grades = [str(phrase) for phrase, _ in rows], np.array([grade for _, grade in rows])
    parts = stratified_split(phrases, grades, np.random.default_rng(seed))
    assert sorted(np.concatenate(parts)) == list(range(len(rows)))
    assert sum(len({phrases[row] for row in part}) for part in parts) == len(set(phrases))


def test_the_split_is_stratified_and_only_its_training_part_is_oversampled():
    grades, chance = np.repeat([0, 4], [20, 100]), np.random.default_rng(0)
    parts = stratified_split(list(map(str, range(120))), grades, chance)
    assert [Counter(grades[part]) for part in parts] == [{0: 13, 4: 65}, {0: 3, 4: 15}, {0: 4, 4: 20}]
    rows = oversampled(parts[0], grades, chance)
    assert (Counter(grades[rows]), set(rows)) == ({0: 65, 4: 65}, set(parts[0]))


def test_without_pytorch_the_error_names_the_install_command(learnable, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install '.[train]'" in cli("train", learnable, "--method", "lstm", status=1).stderr
    assert "literality train FILE --method lstm" in cli("score", "heavy metal", "--method", "lstm", status=1).stderr


@pytest.mark.slow
def test_numpy_scores_as_pytorch_does():
    torch = pytest.importorskip("torch")
    from scorer.training.lstm_network import Network

    network, chance = Network(6), np.random.default_rng(0)
    sequences = [chance.normal(size=(length, 6)) for length in (2, 7)]
    theirs = network([torch.tensor(normalised(each)).float() for each in sequences]).softmax(1).detach().numpy()
    assert np.array([probabilities(network.weights(), each) for each in sequences]) == pytest.approx(theirs, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lstm", "lstm-crm"])
def test_training_learns_and_is_never_evaluated_on_what_it_saw(tiny, learnable, write, owner, method):
    pytest.importorskip("torch")
    scorer = Scorer(tiny, method)
    report = train(scorer, learnable, seeds=2)
    assert [seed["test_rows"] for seed in report.seeds] == [40, 40]
    assert report.pearson > 0.9
    assert train(scorer, learnable, seeds=2) == report
    evaluation, beside = evaluate([scorer, Scorer(tiny)], learnable, trivial=False)
    assert beside.rows == 40
    assert (evaluation.rows, evaluation.left_out, evaluation.figures["auc"]) == (40, 160, 1)
    inflected = scorer.score_many(f"Word{n}x beams" for n in range(200))
    assert sum(result.seen_in_training for result in inflected) == 160
    (weights,) = owner.execute("SELECT weights FROM model").fetchone()
    assert np.load(io.BytesIO(weights), allow_pickle=False)["input"].shape == (256, 3)

    tiny.load_vectors(write("three.txt", "beam 1 0 0\n"))
    with pytest.raises(InputError, match="was trained with"):
        scorer.score("purple beam")
