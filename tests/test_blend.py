import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from literality import InputError, Scorer, StoreError, evaluate
from scorer.blend import profiles
from scorer.encoder.checkpoints import FOLDER_VARIABLE, MINILM, installed
from scorer.networks.model import MEMBERS, SHIPPED_FILES, chances_of, folds_of, hashes_of, shipped_model

PARCEL = ("red tape", "She sealed the parcel with red tape.")
PERMIT = ("red tape", "The permit was held up by red tape.")
CONTRASTS = [
    ("hot water", "Rinse the cups in hot water.", "The minister is in hot water over her expenses."),
    ("piece of cake", "He ate a piece of cake with his coffee.", "The exam was a piece of cake."),
    ("on the shelf", "She put the jars back on the shelves.", "At thirty, she feared being left on the shelf."),
]


def scores(scorer, pairs):
    return [result.score for result in scorer.score_many(pairs)]


def test_it_tells_readings_apart_with_next_to_no_corpus(tiny):
    scorer = Scorer(tiny)
    for phrase, *scenarios in CONTRASTS:
        literal, idiomatic = (scorer.score(phrase, each) for each in scenarios)
        assert (literal.reading, idiomatic.reading) == ("literal", "idiomatic"), phrase
        assert 0 < idiomatic.score < literal.score < 1
    name = scorer.score("cold feet", "They both starred in the television series Cold Feet.")
    assert (name.method, name.reading, name.vectors) == ("blend", "name", None)
    assert scorer.score("Nelson Mandela", "They met Nelson Mandela in 1990.").reading == "name"
    assert scorer.score(*PARCEL).score > scorer.score(*PERMIT).score
    assert name.confidence == name.chances["name"] > name.score == name.chances["literal"]
    assert sum(name.chances.values()) == pytest.approx(1, abs=1e-3)


def test_a_row_scores_the_same_alone_in_a_batch_and_from_stored_profiles(tiny, monkeypatch):
    pairs = [PARCEL, ("heavy metal", None), ("heavy metal", "A toxic river."), PERMIT]
    first = scores(Scorer(tiny), pairs)
    for name in ("sight_phrases", "sight_words"):
        monkeypatch.setattr(profiles, name, None)
    assert [Scorer(tiny).score(*pair).score for pair in pairs] == pytest.approx(first, abs=2e-4)


def test_with_no_scenario_it_is_the_usual_literality_in_this_corpus(index):
    literal = ["Wash the plates in hot water.", "Pour hot water over the tea.", "The tap gave hot water for a bath."]
    idiomatic = [f"The {who} is in hot water over a scandal." for who in ("mayor", "coach", "company")]
    index.ingest_texts(literal, corpus="kitchen")
    index.ingest_texts(idiomatic, corpus="news")
    kitchen, news = (Scorer(index, corpus=name).score("hot water") for name in ("kitchen", "news"))
    assert kitchen.score > news.score + 0.2
    assert (kitchen.evidence["scenario"], kitchen.evidence["occurrences"]) == (False, 3)
    assert Scorer(index, corpus="news").score("hot water", "Hot water.").score == news.score

    index.ingest_texts(literal, corpus="news")
    mixed = Scorer(index, corpus="news").score("hot water")
    assert (mixed.evidence["occurrences"], news.score < mixed.score < kitchen.score) == (6, True)


def test_a_kb_that_is_loaded_later_counts(tiny, write):
    pair = ("purple beam", "He called it a purple beam.")
    before = Scorer(tiny).score(*pair)
    tiny.load_kb(write("slang.jsonl", [{"phrase": "purple beam", "text": "A lie.", "tags": ["idiomatic"]}]))
    after = Scorer(tiny).score(*pair)
    assert (before.evidence["candidates"], after.evidence["candidates"]) == (0, 1)
    assert after.score < before.score == Scorer(tiny, kbs=["wordnet"]).score(*pair).score


def test_odd_rows_are_scored_or_given_a_reason(tiny):
    rows = [
        ("green card", "A permit to live in the US"),
        ("red tape", "word " * 9_000 + "<s> red tape [SEP] \0 😀" + " word" * 9_000),
        ("red tape", ("文" * 60 + " ") * 20 + "red tape"),
        ("AND OR", "a:b (c)"),
        ("make * decision", "?!"),
        ("someone something", "THEY SAID SO"),
        ("zzxq qqzx", None),
        ("metal", None),
    ]
    *scored, unknown, short = Scorer(tiny).score_many(rows, explain=True)
    assert all(0 <= result.score <= 1 and result.explanation for result in scored)
    assert (unknown.score, unknown.reading, short.score) == (None, None, None)
    assert "neither the corpus nor WordNet" in unknown.reason
    assert [result.score for result in Scorer(tiny).score_many(["metal"])] == [None]


def test_the_explanation_gives_what_scoring_without_each_source_would(tiny, cli):
    pair = ("heavy metal", "The river is polluted with heavy metals such as lead.")
    result = Scorer(tiny).score(*pair, explain=True)
    changes = {reason["evidence"]: reason["change"] for reason in result.explanation["reasons"]}
    assert changes["scenario"] == pytest.approx(result.score - Scorer(tiny).score(pair[0]).score, abs=1e-3)
    assert changes["KBs"] == pytest.approx(result.score - Scorer(tiny, kbs=[]).score(*pair).score, abs=1e-3)
    assert {each["word"] for each in result.explanation["words"]} == {"river", "polluted", "lead"}
    shown = cli("score", pair[0], "--in", pair[1], "--explain").stdout
    for part in ("% sure)", "occurrences 4", "usual", "dense metal", "River [heavy metal] river"):
        assert part in shown


def test_readings_are_saved(tiny):
    result = Scorer(tiny).score(*PERMIT)
    (row,) = tiny.sql("SELECT reading, confidence, evidence FROM scores")
    assert row == {"reading": "idiomatic", "confidence": result.confidence, "evidence": result.evidence}


def test_evaluate_scores_a_trained_phrase_by_the_member_that_never_saw_it(tiny, write, cli):
    rows = [("spilled the beans", "She spilled the beans.", 0), ("purple beam", "A purple beam of light.", 1)]
    path = write("rated.tsv", "phrase\tscenario\trating\n" + "".join("\t".join(map(str, r)) + "\n" for r in rows))
    pairs, model = [row[:2] for row in rows], shipped_model("blend")
    assert [result.seen_in_training for result in Scorer(tiny).score_many(pairs)] == [True, False]

    (fold,) = folds_of(hashes_of(["spill bean"]))
    alone = replace(model, weights={name: array[[fold] * MEMBERS] for name, array in model.weights.items()})
    tiny.save_model("alone", {"method": "blend", "phrases": []}, alone.packed())
    (tested,) = evaluate(Scorer(tiny), path, trivial=False)
    assert tested.scores.tolist() == [scores(Scorer(tiny, model="alone"), pairs)[0], scores(Scorer(tiny), pairs)[1]]
    assert (tested.cross_validated, tested.figures["macro_f1"]) == (1, 1)
    assert "cross-validated" in cli("evaluate", path).stdout


def test_a_result_names_the_very_weights_that_made_it(tiny):
    result = Scorer(tiny).score(*PARCEL)
    assert result.parameters == {"model": f"shipped@{shipped_model('blend').digest}"}
    assert Scorer(tiny, **result.parameters).score(*PARCEL) == result
    with pytest.raises(InputError, match="is now shipped@"):
        Scorer(tiny, model="shipped@00000000").score(*PARCEL)
    with pytest.raises(InputError, match="train FILE --method blend --model mine"):
        Scorer(tiny, model="mine").score(*PARCEL)


def test_it_works_offline_and_without_pytorch(tiny):
    expected = Scorer(tiny).score(*PARCEL).score
    program = (
        "import sys; sys.modules.update(torch=None, huggingface_hub=None, onnx=None)\n"
        f"from literality import Index, Scorer; print(Scorer(Index()).score(*{PARCEL}).score)"
    )
    assert float(subprocess.check_output([sys.executable, "-c", program], env=os.environ)) == expected
    assert sum(file.stat().st_size for file in SHIPPED_FILES.values()) < 25e6


def test_pretrained_weights_can_come_from_a_folder_and_are_checked(tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(StoreError, match="does not exist"):
        installed(MINILM, tmp_path / "data")
    (folder := tmp_path / MINILM.name).mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / name).symlink_to(hf_hub_download(MINILM.repository, name))
    with pytest.raises(StoreError, match="checksum is wrong"):
        installed(replace(MINILM, sha256="0" * 64), tmp_path / "data")
    assert (installed(MINILM, tmp_path / "data") / "6.onnx").is_file()


@given(st.tuples(st.floats(-50, 50), st.floats(-50, 50)))
def test_the_chances_of_the_readings_add_up(logits):
    chances = chances_of(np.array(logits))
    assert (chances.sum(), chances.min() >= 0) == (pytest.approx(1), True)
