import re

import pytest
from corpus_samples import REAL, needs_shared, records, save, texts
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.formats.corpus import streamed, vertical
from indexer.formats.records import Skipped
from indexer.text.tokens import words_of


def vert(tokens, columns="\tTAG\tlemma"):
    return "".join(f"{token}\n" if re.fullmatch("<.+>", token) else f"{token}{columns}\n" for token in tokens.split())


def sentence(*words):
    """Each word is its ID, form and MISC."""
    return "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*word.split()) for word in words) + "\n"


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("I do n't play the devil 's advocate , and CA N’T .", "I don't play the devil's advocate, and CAN’T."),
        ("We 're gon na pay $ 5 ( 50 % off ) !", "We're gonna pay $5 (50% off)!"),
        ("`` Red '' -LRB- tape -RRB- .5", "“Red” (tape) .5"),
        ("He said \" do n't go \" and ' no ' .", "He said \"don't go\" and 'no'."),
        ("the boys ' legs", "the boys' legs"),
        ("AT&amp;T & &lt; < l' homme", "AT&T & < < l'homme"),
        ("<s> heavy </s> <s> metal <hi> band </hi> </s>", "heavy\nmetal band"),
        ("e <g/> - <g/> mail <g/> ,", "e-mail,"),
    ],
)
def test_tokens_are_joined_as_written(tmp_path, tokens, text):
    assert texts(save(tmp_path / "corpus", vert(f"<text> {tokens} </text>"))) == [f"{text}\n"]


WORDS = ["red", "Tape", "do n't", "devil 's", "I 'm", "50 %", "3.5", ",", '"', "'", "(", ")", "-", "?", "s", "$"]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=25))
def test_a_vertical_file_gives_the_words_of_the_untokenised_text(tmp_path_factory, words):
    path = save(tmp_path_factory.getbasetemp() / "a.vert", vert(f"<text> Go {' '.join(words)} </text>"))
    assert words_of(texts(path)[0]) == words_of(" ".join(word.replace(" ", "") for word in ["Go", *words]))


@pytest.mark.parametrize(("name", "columns"), [("a.txt", "\tTAG\tlemma"), ("a.vert", ""), ("a.vrt", " TAG lemma")])
def test_a_vertical_file_needs_no_tags(tmp_path, monkeypatch, name, columns):
    monkeypatch.setattr(vertical, "_MAX_TOKENS_HELD", 3)
    (document,) = records(save(tmp_path / name, vert("They do not , do n't cut red tape .", columns)))
    assert (document.id, document.text.strip()) == (name, "They do not, don't cut red tape.")


def test_vertical_documents_and_their_attributes(tmp_path):
    content = (
        '<?xml version="1.0"?>\n<corpus>\n<doc id="a" url="http://a/?b=1&copy=2">\n'
        f'<text title="A &amp; B" year=2001>\n{vert("One")}'
        f"</text>\n</doc>\n<doc>\n{vert('Two')}</doc>\n</corpus>\n"
    )
    one, two = records(save(tmp_path / "a.xml", content.replace("\n", "\r\n")))
    assert (one.id, one.title, one.url, one.fields) == ("a", "A & B", "http://a/?b=1&copy=2", {"year": "2001"})
    assert (one.text, two.id, two.text) == ("One\n", "2", "Two\n")


@pytest.mark.parametrize("limit", range(16, 30))
def test_a_vertical_file_reads_alike_wherever_its_blocks_end(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(vertical, "MAX_LINE_BYTES", limit)
    monkeypatch.setattr(vertical, "_MAX_TOKENS_HELD", 12)
    content = vert("<text> " + "<s> We cut the red tape , do n't we ? </s> " * 5 + f"{'x' * 90} End </text>", "\tX")
    text, skipped = texts(save(tmp_path / "a.vert", content))
    assert (text, skipped.position) == ("We cut the red tape, don't we?\n" * 5 + "End\n", 62)


def test_a_broken_vertical_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="truncated"):
        texts(save(tmp_path / "a.vert", vert("<text> One </text> <text> Two")))
    with pytest.raises(InputError, match="numbers in its first column"):
        texts(save(tmp_path / "a.vert", "1\tRed\n2\ttape\n3\t.\n"))
    assert texts(save(tmp_path / "a.vert", vert("<text> One <text> Two"))) == ["One\n", "Two "]


def test_conllu_gives_the_text_as_written(tmp_path):
    first = sentence("1-2 Don't _", "1 Do _", "2 n't _", "2.1 ghost _", "3 go SpaceAfter=No", "4 . _")
    unspaced = sentence("1 devil _", "2 's _", "3 advocate _", "4 ! _")
    content = f"{first}# newdoc id = b\n# meta::title = Bee\n{unspaced}{first}"
    one, two = records(save(tmp_path / "treebank", content))
    assert (one.id, one.text) == ("treebank", "Don't go.\n")
    assert (two.id, two.title, two.text) == ("b", "Bee", "devil's advocate!\nDon't go.\n")


def test_conllu_plus_names_its_columns(tmp_path):
    assert texts(save(tmp_path / "a.cupt", "# global.columns = ID UPOS FORM\n1\tADJ\tRed\n2\tNOUN\ttape\n")) == [
        "Red tape\n"
    ]


def test_bad_sentences_are_skipped_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(streamed, "_MAX_SKIPS_HELD", 2)
    good = sentence("1 Good _")
    found = texts(save(tmp_path / "a.conllu", good + "1\tshort\n\n" + good + sentence("x Bad _") + good))
    assert [each.position if isinstance(each, Skipped) else each for each in found] == ["Good\nGood\n", 3, 7, "Good\n"]
    with pytest.raises(InputError, match="truncated"):
        texts(save(tmp_path / "a.conllu", good + good[:8]))


@needs_shared
def test_real_ukwac():
    documents = records(path := REAL / "vertical/ukwac-excerpt.vert")
    assert (
        documents[0].id
        == "ukwac:" + documents[0].url
        == "ukwac:http://observer.guardian.co.uk/osm/story/0,,1009777,00.html"
    )
    assert documents[0].text.startswith("Hooligans, unbridled passion")
    assert (len(documents), sum(document.text.count("\n") for document in documents)) == (3, 206)
    text = "".join(document.text for document in documents)
    tokens = [line.split("\t")[0] for line in path.read_text("utf-8").split("\n") if "\t" in line]
    assert (len(tokens), "".join(tokens)) == (5134, "".join(text.split()))
    assert " n't" not in text and "didn't" in text


@needs_shared
def test_real_gum():
    (document,) = records(REAL / "vertical/GUM_voyage_athens.xml")
    assert (document.id, document.title, document.text.count("\n")) == ("GUM_voyage_athens", "Athens", 41)
    assert "of Greece with a metropolitan population of 3.7 million inhabitants." in document.text


@needs_shared
def test_real_conllu():
    documents = records(path := REAL / "conllu/en_pud-ud-test.first200.conllu")
    written = re.findall("^# text = (.*)", path.read_text("utf-8"), re.MULTILINE)
    assert (len(documents), documents[0].id, len(written)) == (82, "n01001", 200)
    assert "".join(document.text for document in documents).splitlines() == written
