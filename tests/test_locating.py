import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.text.inflection import Lemma, Word
from indexer.text.locating import Text, locate
from indexer.text.phrases import parse_phrase
from scorer.encoder.uses import MARKS, WORDS_A_SIDE, use_in
from scorer.lemmatising import lemmatised

LEMMAS = [
    Lemma("open", "v", 9, ["open", "opens", "opened", "opening"]),
    Lemma("see", "v", 99, ["see", "sees", "saw", "seen"]),
    Lemma("saw", "n", 1, ["saw", "saws"]),
    Lemma("pull", "v", 9, ["pull", "pulls", "pulled", "pulling"]),
    Lemma("close", "a", 9, ["close"]),
]
LEXICON = {
    form: Word(form, [each for each in LEMMAS if form in each.forms]) for lemma in LEMMAS for form in lemma.forms
}


@pytest.mark.parametrize(
    ("phrase", "written", "expected", "between", "reordered"),
    [
        ("open the floodgates", "It opened the floodgates.", "opened the floodgates", 0, False),
        ("open the floodgates", "The floodgates to it were opened.", "opened floodgates", 3, True),
        ("pull someone's leg", "Stop pulling poor Ann's leg!", "pulling leg", 1, False),
        ("close shave", "A CLOSER shave", "CLOSER shave", 0, False),
        ("market place", "Two marketplaces", "marketplaces", 0, False),
        ("red tape", "Red sticky tape, and then red-tape.", "red tape", 0, False),
        ("make up your mind", "Make up his mind.", "Make up his mind", 0, False),
    ],
)
def test_a_phrase_is_found_as_people_write_it(phrase, written, expected, between, reordered):
    place = locate(parse_phrase(phrase), text := Text.of(written), LEXICON)
    assert " ".join(written[slice(*text.spans[at])] for at in place.positions) == expected
    assert (place.between, place.reordered) == (between, reordered)


@pytest.mark.parametrize(
    "written", ["", "A green permit.", "It was green. Cards fell.", "A green" + " old" * 9 + " card."]
)
def test_one_word_or_two_far_apart_are_not_the_phrase(written):
    assert locate(("green", "card"), Text.of(written), LEXICON) is None


def test_a_scenario_without_the_phrase_is_read_after_it():
    use = use_in(("green", "card"), Text.of("A permit to live in the US."), LEXICON)
    assert use.text == "green card: A permit to live in the US."
    assert use.marks[MARKS.index("absent")]


@given(st.text(max_size=300), st.text(max_size=300))
def test_whatever_surrounds_it_a_use_marks_the_phrase_and_stays_short(before, after):
    use = use_in(("red", "tape"), Text.of(f"{before} red tape {after}"), LEXICON)
    assert [use.text[start:end].lower() for start, end in use.spans] == ["red", "tape"]
    assert len(use.text) <= (2 * WORDS_A_SIDE + 3) * (60 + 8)


@pytest.mark.parametrize(
    "cited",
    [
        ("see the light", "saw the light", "seen lights", "See Light"),
        ("pull someone's leg", "pulled my leg", "pull * leg", "pull one's legs"),
    ],
)
def test_every_way_to_cite_a_phrase_has_one_lemmatised_form(cited):
    assert len({lemmatised(parse_phrase(each), LEXICON) for each in cited}) == 1
