"""discover, on a small corpus in which we know what there is to find."""

import csv
import random

import pytest

import literality
from literality import InputError

IDIOMATIC = [
    "After months of delay the reform was strangled by red tape in every ministry.",
    "Small firms complain that red tape costs them more than taxes do.",
    "She promised voters less red tape and quicker permits.",
    "Aid workers blamed red tape for the slow issue of visas.",
    "Nobody guessed the plot until an aide spilled the beans to reporters.",
    "If you spill the beans about the party, Anna will never forgive you.",
    "He was sacked for spilling the beans on his boss's affair.",
    "A witness finally spills the beans and the scandal is out.",
    "Relax, he was only pulling your leg with that story.",
    "I thought she would pull my leg, but the news was true.",
    "Don't be so gullible: they pulled his leg and he believed it.",
    "Before Friday we must make up our minds whether to sell.",
    "At last she made up her mind and resigned.",
    "Why can they never make up their minds?",
]
LITERAL = [
    "Fry the onions gently in olive oil until soft.",
    "Greece exports olive oil to many countries.",
    "A bottle of olive oil stood beside some bread.",
    "Mix lemon juice with olive oil, then add salt.",
]
NAMES = [
    "The senator flew to Santa Barbara on Monday.",
    "Rain is rare in Santa Barbara during summer.",
    "Her family left Santa Barbara years ago.",
]
# No dictionary has it.
COINED = [
    "Our team calls a needless meeting a zorble fest, jokingly.",
    "Yet another zorble fest wasted Tuesday.",
    "Skip that zorble fest if possible.",
]
NOT_EXPRESSIONS = [
    "PRESS SECRETARY: {}.",
    '<span class="note">{}</span>',
    "According to census figures, median household income was {} there.",
    "{} non-profit {}.",
    "{} see the whole wide world go by {}.",
]


@pytest.fixture
def corpus(index):
    chance = random.Random(0)

    def filler():
        return " ".join("".join(chance.choices("bcdfghjklmnp", k=7)) for _ in range(8))

    texts = [f"{filler()}.\n\n{sentence}\n\n{filler()}." for sentence in [*IDIOMATIC, *LITERAL, *NAMES, *COINED]]
    texts += [text.format(filler(), filler()) for text in NOT_EXPRESSIONS for _ in range(5)]
    texts += [f"{filler()}. Subscribe today for premium access. Members get premium access free."] * 2
    texts += [f"{filler()}. Subscribe today for premium access." for _ in range(4)]
    texts += [" ".join(f"{filler()} purple walrus {filler()}." for _ in range(5))] * 3
    index.ingest_texts([*texts, *(filler() for _ in range(30))])
    return index


def test_expressions_are_found_cited_told_apart_and_saved(corpus, cli, write, tmp_path):
    rows = cli("discover", "--min-count", 3, "--json").rows
    assert {row["phrase"]: row["frequency"] for row in rows} == {
        "red tape": 4,
        "spill the beans": 4,
        "pull someone's leg": 3,
        "make up one's mind": 3,
        "olive oil": 4,
        "santa barbara": 3,
        "zorble fest": 3,
    }
    found = {row["phrase"]: row for row in rows}
    kinds = {"red tape": "idiom", "spill the beans": "idiom", "olive oil": "collocation", "santa barbara": "name"}
    assert {phrase: found[phrase]["kind"] for phrase in kinds} == kinds
    assert [row["kind"] for row in rows] == sorted(
        (row["kind"] for row in rows), key=["idiom", "collocation", "name"].index
    )
    assert found["red tape"]["literality"] < 0.5 < found["olive oil"]["literality"]
    assert found["olive oil"]["example"] in LITERAL
    assert all(0 <= row["variation"] < 1 < row["association"] for row in rows)

    assert cli("discover", "--saved", "--json").rows == rows
    cli("discover", "--saved", "--kind", "idiom", "--limit", 2, "--output", tmp_path / "idioms.csv")
    with (tmp_path / "idioms.csv").open() as file:
        assert [row["phrase"] for row in csv.DictReader(file)] == [row["phrase"] for row in rows[:2]]
    assert "olive oil" in cli("discover", "--saved").stdout

    corpus.load_kb(write("kb.jsonl", [{"phrase": "olive oil", "text": "Flattery.", "tags": ["idiomatic"]}]))
    assert [vars(each) for each in literality.discover(corpus, min_count=3, run=None)] == rows


def test_two_sentences_are_enough_even_without_the_bare_verb(index):
    index.ingest_texts(["Poor old Bill kicked the bucket in May. Her cat kicks the bucket, and she inherits nothing."])
    assert [(each.phrase, each.frequency) for each in literality.discover(index)] == [("kick the bucket", 2)]


def test_a_corpus_with_nothing_to_find_and_mistakes(index, cli, tmp_path):
    index.ingest_texts(["Hello.", "It is what it is."])
    assert cli("discover", "--json").rows == []
    for options, message in [
        ({"kind": "idioms"}, "idiom"),
        ({"limit": 0}, "at least 1"),
        ({"shortlist": 10**6}, "between 1 and"),
        ({"min_count": 1}, "at least 2"),
        ({"saved": True}, "Run `literality discover`"),
        ({"corpus": "other"}, "other"),
        ({"kbs": ["wordnet"]}, "no KBs"),
        ({"method": "neighbours"}, "Use skim or blend"),
        ({"output": tmp_path / "list.doc"}, "which format"),
    ]:
        with pytest.raises(InputError, match=message):
            literality.discover(index, **options)
