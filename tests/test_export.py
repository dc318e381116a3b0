"""The export for search engineers, and its synonyms file on a real search server."""

import json
import re
import uuid
from itertools import product
from pathlib import Path

import pytest

import literality
from literality import InputError
from scorer.method import Method, Outcome

SETTINGS = json.loads(
    re.search(r"```json\n(.*?)```", (Path(__file__).parents[1] / "docs/discover.md").read_text("utf-8"), re.DOTALL)[1]
)
USES = {
    "kick the bucket": ["kick the bucket", "kicked the bucket"],
    "pull someone's leg": ["pulled my leg", "pulling Anna's leg"],
    "devil's advocate": ["devil’s advocate"],
    "death by 1,000 cuts": ["death by 1,000 cuts"],
    "jump * gun": ["jumped the gun"],
}


def by_cue(evidence, _):
    """The sentence's first word says how to read it, so that these tests do not depend on a model's errors."""
    reading = {"Really": "literal", "Named": "name"}.get(evidence.scenario.split()[0], "idiomatic")
    return Outcome(float(reading == "literal"), details={"reading": reading, "confidence": 1.0})


CUED = Method("cued", by_cue, {}, uses_windows=False, uses_vectors=False, uses_kbs=False)


@pytest.fixture
def corpus(index):
    texts = [f"So {form} on day {n}." for forms in USES.values() for form, n in product(forms, range(25))]
    texts += [f"{'Really' if n % 3 == 0 else 'So'} hot water on day {n}." for n in range(45)]
    texts += [f"Named Red Cross on day {n}." for n in range(30)]
    texts += [f"So cold feet on day {n}." for n in range(22)]
    texts += [f"This is day {n}. So red herring again." for n in range(40)]
    index.ingest_texts(texts)
    return index


def exported(index, phrases=None, **options):
    return {each.phrase: each for each in literality.export(index, phrases, method=CUED, **options)}


def test_only_what_is_shown_to_be_seldom_literal_is_exported(corpus, cli, write, tmp_path):
    phrases = ["Kick the bucket", "hot water", "red cross", "cold feet", "red herring", "absent friends"]
    found = exported(corpus, write("list.txt", "\n".join(phrases)), output=tmp_path / "out.txt")
    # The rest are often literal, a name, one sentence short of enough, one sentence repeated, and absent.
    assert (tmp_path / "out.txt").read_text() == "kick the bucket\n"
    bucket = found["kick the bucket"]
    assert (bucket.sentences, bucket.literal, bucket.token) == (50, 0, "kick_the_bucket")
    assert bucket.literal_share_high == pytest.approx(1 - 0.025 ** (1 / 50), abs=1e-4)

    assert cli("export", "--studied").stdout == "kick the bucket\n"
    rows = cli("export", "--studied", "--names", "--max-literal", 0.2, "--json").rows
    assert {row["phrase"]: row["kind"] for row in rows} == {
        "kick the bucket": "idiom",
        "cold feet": "idiom",
        "red cross": "name",
    }


def test_discoveries_are_checked_on_a_larger_sample(corpus):
    kinds = {"hot water": "idiom", "kick the bucket": "idiom", "red cross": "name", "jump * gun": "collocation"}
    rows = [{"phrase": phrase, "kind": kind, "frequency": 45, "literality": 0.1} for phrase, kind in kinds.items()]
    setup = {"method": "skim", "corpus": "default", "kbs": [], "vectors": None, "parameters": {}}
    corpus.save_discoveries("default", setup, rows, corpus="default")
    assert list(exported(corpus)) == ["kick the bucket"]
    assert list(exported(corpus, names=True)) == ["kick the bucket", "red cross"]


def test_the_synonyms_work_as_the_docs_say(corpus, tmp_path):
    assert list(exported(corpus, list(USES), synonyms=tmp_path / "idioms.txt")) == list(USES)
    settings = json.loads(json.dumps(SETTINGS))
    for each in settings["settings"]["analysis"]["filter"].values():
        assert each.pop("synonyms_path")  # which would have to lie in the server's own folder
        each["synonyms"] = (tmp_path / "idioms.txt").read_text("utf-8").splitlines()
    documents = ["The old mule kicked the bucket last winter", "Kick the ball into the bucket", "Stop pulling your leg"]
    name = f"test-synonyms-{uuid.uuid4().hex}"

    with corpus._search.client() as client:

        def tokens(text):
            return [t["token"] for t in client.indices.analyze(index=name, analyzer="idioms_in", text=text)["tokens"]]

        def hits(kind, text):
            return [int(h["_id"]) for h in client.search(index=name, query={kind: {"text": text}})["hits"]["hits"]]

        client.indices.create(index=name, **settings)
        try:
            for text, token in {
                "He KICKED the bucket today": "kick_the_bucket",
                "She pulled their leg": "pull_someones_leg",
                "Stop pulling Anna's leg": "pull_someones_leg",
                "The devil's advocate": "devils_advocate",
                "The devil’s advocate": "devils_advocate",
                "It was death by 1,000 cuts": "death_by_1000_cuts",
                "They jumped the gun": "jump_x_gun",
            }.items():
                assert sorted(tokens(text)) == sorted([*text.lower().split(), token])
            assert tokens("kick a bucket") == ["kick", "a", "bucket"]

            for number, text in enumerate(documents):
                client.index(index=name, id=str(number), document={"text": text})
            client.indices.refresh(index=name)
            assert hits("match", "kick the bucket") == [0]
            assert hits("match", "pulled my leg") == [2]
            assert sorted(hits("match", "bucket")) == [0, 1]
            assert hits("match_phrase", "mule kicked the bucket last winter") == [0]
            assert hits("match_phrase", "bucket last winter") == [0]
            assert hits("term", "kick_the_bucket") == [0]
        finally:
            client.indices.delete(index=name)


def test_mistakes_are_named(corpus, tmp_path):
    for options, message in [
        ({}, "Run `literality discover`"),
        ({"studied": True}, "Run `literality study"),
        ({"phrases": ["hot water"], "studied": True}, "not both"),
        ({"max_literal": 15}, "between 0 and 1"),
        ({"sample": 10}, "at least 23"),
        ({"synonyms": tmp_path / "none" / "a.txt"}, "Cannot write"),
        ({"synonyms": tmp_path / "a.txt", "output": tmp_path / "a.txt"}, "a file each"),
    ]:
        with pytest.raises(InputError, match=message):
            exported(corpus, **options)
    assert list(tmp_path.iterdir()) == []


def test_no_lesser_study_takes_the_place_of_the_users(corpus, write):
    (whole,) = literality.study(corpus, "kick the bucket", method=CUED, sample=None)
    exported(corpus, ["kick the bucket"], sample=23)
    literality.study(corpus, "kick the bucket", method=CUED, sample=2, run="reports")
    literality.study(corpus, "kick the bucket", method=CUED, sample=3, exact=True)
    rows = corpus.sql("SELECT conditions, sampled FROM studies ORDER BY study")
    assert [tuple(row.values()) for row in rows] == [(None, whole.count), ("exact form", 3)]
    for call in (literality.study, literality.export):
        with pytest.raises(InputError, match="overwrite"):
            call(corpus, own := write("own.csv", "red tape"), output=own)
