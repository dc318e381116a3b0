"""These need the `train` extra."""

from itertools import product

import numpy as np
import pytest

from literality import InputError, Scorer, evaluate, train
from scorer.evaluation.ratings import read_each
from scorer.networks.model import MEMBERS, folds_of, shipped_model
from scorer.training.examples import gather

pytestmark = pytest.mark.slow

FIRST = ["purple", "wooden", "sour", "quiet", "rusty", "narrow", "damp", "frozen", "tall", "smooth", "dusty", "bent"]
LAST = ["beam", "kettle", "ladder", "carpet", "pebble", "violin", "onion", "wagon", "mirror", "basket"]


@pytest.fixture
def house_style(write):
    """Ratings that no general model could guess: whatever is bought counts as literal, and nothing else does."""
    pytest.importorskip("torch")
    lines = ["phrase\tscenario\trating"]
    for phrase in map(" ".join, product(FIRST, LAST)):
        lines += [f"{phrase}\tWe bought a {phrase}.\t1", f"{phrase}\tShe cleaned the {phrase}.\t0"]
    return write("rated.tsv", "\n".join(lines))


def test_adapting_learns_the_users_ratings_and_keeps_what_was_known(tiny, house_style, cli):
    pair = ("red tape", "The permit was held up by red tape.")
    (row,) = cli("train", house_style, "--json").rows
    (figures,) = row["files"]
    assert figures["trained"] > 0.9 > 0.7 > figures["shipped"]
    after, ours = Scorer(tiny).score(*pair), Scorer(tiny, model="shipped").score(*pair)
    assert [each.parameters["model"].partition("@")[0] for each in (after, ours)] == ["blend", "shipped"]
    assert after.reading == ours.reading == "idiomatic"
    (tested,) = evaluate(Scorer(tiny), house_style, trivial=False)
    assert (tested.cross_validated, tested.figures["macro_f1"]) == (240, pytest.approx(figures["trained"]))


def test_training_from_scratch_is_seeded(tiny, house_style):
    def weights(seed):
        train(Scorer(tiny, model="anew"), house_style, from_scratch=True, seed=seed)
        with tiny.snapshot() as snapshot:
            return snapshot.model("anew").weights

    assert weights(1) == weights(1) != weights(2)


@pytest.mark.parametrize("adapting", [True, False])
def test_no_rating_reaches_the_member_of_its_own_fold(tiny, house_style, adapting):
    from scorer.training.members import fit

    base, examples = shipped_model("blend") if adapting else None, gather(Scorer(tiny), read_each(house_style))
    before = fit(examples, base, seed=0)
    flipped = folds_of(examples.phrases) == 2
    examples.ratings[flipped] = 1 - examples.ratings[flipped]
    after = fit(examples, base, seed=0)
    same = [all(np.array_equal(w[n], after.weights[k][n]) for k, w in before.weights.items()) for n in range(MEMBERS)]
    assert same == [False, False, True, False, False]


def test_too_few_phrases_are_refused(tiny, write, house_style):
    few = write("few.tsv", "phrase\trating\nred tape\t0\nred tapes\t1\n")
    with pytest.raises(InputError, match="at least 100 rated phrases"):
        train(Scorer(tiny), few, from_scratch=True)
    with pytest.raises(InputError, match="more different phrases"):
        train(Scorer(tiny), few)
    assert tiny.list("model") == []


def test_skim_is_adapted_apart_from_blend(tiny, house_style):
    assert train(Scorer(tiny, "skim"), house_style).model == "skim"
    used = [Scorer(tiny, method).score("red tape", "Cut the red tape.").parameters for method in ("skim", "blend")]
    assert [each["model"].partition("@")[0] for each in used] == ["skim", "shipped"]
