"""Narrowing counts and windows by documents' fields."""

import datetime
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.corpus.conditions import conditions_of
from literality import InputError

RECORDS = [
    {"id": "a", "title": "War and Peace", "year": 2009, "date": "2009-12-31", "genre": "News", "born in": "Ohio"},
    {"id": "b", "title": "Paris, Texas", "year": "2010", "date": "2010-01-05T23:10:00Z", "genre": "blog", "n": 900},
    {"id": "c", "title": "50% off_", "year": 2012.0, "date": "2012/03/25", "genre": "ÉSSAI", "n": "1200"},
    {"id": "d", "title": "x'; DROP TABLE document; --", "year": 2012, "date": "2012-11-02", "url": "http://a.org/?p=1"},
    {"id": "e", "title": "Don't, won't", "year": "unknown", "genre": "", "open": True, "season": "2011-2012"},
]
SELECTED = {
    "year=2012": "cdf",
    " YEAR == '2010' ": "b",
    "year >= 2010": "bcdf",
    "year<2010": "a",
    "year ≤ 2010": "ab",
    "year=2009..2010": "ab",
    "year=2010..": "bcdf",
    "year = 2009-2011": "ab",
    "year between 2010 and 2011": "b",
    "year not between 2010 and 2011": "acdef",
    "year=2009,2010": "ab",
    "year in (2009, 2011..2013)": "acdf",
    "year not in [2012]": "abe",
    "year=unknown": "e",
    "season=2011-2012": "e",
    "n > 1,000": "c",
    "date=2012": "cd",
    "date=2012-3": "c",
    "date=2010-01-05": "b",
    "date<=2010": "ab",
    "date>2010": "cd",
    "date >= 2010-01-05 23:00": "bcd",
    "date=2010-01..2012-03": "bc",
    "genre=news": "a",
    "genre=éssai": "c",
    "genre!=news": "bcdef",
    "genre<c": "b",
    'genre=""': "def",
    "open=true": "e",
    "born in=ohio": "a",
    "title contains war and peace": "a",
    "title~%": "c",
    "title ~ _": "c",
    "title not contains a": "cef",
    "title=paris*": "b",
    'title="paris*"': "",
    "title=Paris, Texas": "b",
    "title=“Paris, Texas”,war and peace": "ab",
    "title=Don't, won't": "e",
    "title=x'; DROP TABLE document; --": "d",
    "url=http://a.org/?p=1": "d",
    "id=a,f": "af",
    "file=second.jsonl": "f",
    "file=sec*": "f",
    "file=cond.jsonl": "",
    "file contains first": "abcde",
    "year>=2010 and year<2012": "b",
    "year between 2009 and 2012 AND title contains war and genre=news": "a",
}


@pytest.fixture
def fielded(index, write):
    """Each document has the phrase once, beside its id, in five words."""
    first = [record | {"text": f"Document {record['id']} has red tape."} for record in RECORDS]
    second = [{"id": "f", "Year": 2012, "text": "Document f has red tape."}]
    index.ingest([write("first.jsonl", first), write("second.jsonl", second)])
    return index


def selected(index, where):
    return "".join(sorted(line.document for line in index.windows("red tape", where=where, exact=True)))


def test_conditions_as_people_type_them(fielded):
    assert {where: selected(fielded, where) for where in SELECTED} == SELECTED
    assert selected(fielded, ["year=2012", {"id": ["c", "f", "a"]}]) == "cf"
    assert selected(fielded, {"year": range(2009, 2011), "genre": "blog"}) == "b"
    assert selected(fielded, {"date": datetime.date(2012, 3, 25)}) == "c"
    assert [selected(fielded, {"title": title}) for title in (None, "Paris*", [])] == ["f", "", ""]
    assert [line.document for line in fielded.windows("red tape", like="a document", where="year=2009")] == ["a"]


def test_the_commands_rates_and_refusals(fielded, cli):
    (row,) = cli("count", "document c", "--where", "year>2009", "--where", "id!=f", "--json").rows
    assert (row["count"], row["per_million"]) == (1, pytest.approx(1e6 / 15))
    assert [row["document"] for row in cli("windows", "red tape", "--where", "n=900", "--json").rows] == ["b"]

    none = cli("count", "red tape", "--where", "year=1999", "--json")
    assert (none.rows[0]["count"], none.rows[0]["per_million"]) == (0, None)
    assert "No document of 'default' has year=1999. Values of year: '2009', '2010'" in none.stderr
    unknown = cli("count", "absent phrase", "--where", "yaer=2012", status=1).stderr
    assert "no field 'yaer'. They have: id, title, url, file, Year, born in, date, genre" in unknown
    assert "no field" in cli("windows", "absent phrase", "--where", "x'||1--=1", status=1).stderr


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("year", "Cannot read"),
        ("year=", "Cannot read"),
        ("=2012", "Cannot read"),
        ("2010 <= year < 2015", "Cannot read"),
        ("year=2012, genre=news", "Cannot read"),
        ("year between 2010", "Cannot read"),
        ("year=2010 or year=2012", "List values"),
        ("date > 01/02/2012", "year first"),
        ("title=a\0b", "not text"),
        ("id=" + "1," * 60_000, "at most 100,000"),
        (["year=1"] * 51, "at most 50"),
        (2012, "takes a condition"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_cannot_be_read_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        conditions_of(where)


def test_any_text_is_a_condition_or_a_clear_error(fielded):
    pieces = st.sampled_from([*"=<>~!,*%\\'\"()-. ", "..", " and ", " in ", "2012", "1e999", "١٢", "é", "%(p1)s"])

    @given(st.sampled_from(["year=", "date>", "title~", "file=", ""]), st.lists(pieces, max_size=6))
    def check(opening, rest):
        try:
            assert 0 <= snapshot_words(fielded, opening + "".join(rest) or "id=a") <= 30
        except InputError as error:
            assert "condition" in str(error).lower() or "no field" in str(error)

    check()


def snapshot_words(index, where):
    with index.snapshot(where=where, with_wordnet=False) as snapshot:
        return snapshot.reader.words


def test_scattered_documents_count_as_a_plain_scan_does(index, write):
    chance = random.Random(0)
    # The longest are cut inside their one sentence, which leaves seams.
    times = [chance.choice([0, 1, 2, 3, 400] if number % 50 == 0 else [0, 1, 2]) for number in range(3_000)]
    records = [{"text": "so " + "red tape " * n, "lot": chance.randrange(7)} for n in times]
    index.ingest([write("a.jsonl", records[:1_000]), write("b.jsonl", records[1_000:])])
    index.ingest(write("b.jsonl", records[1_000:2_500]))
    for lots in ([0], [1, 4, 5], range(7)):
        own = [n for n, record in zip(times[:2_500], records, strict=False) if record["lot"] in lots]
        count = index.count("red tape", where={"lot": lots})
        assert (count.count, count.per_million) == (sum(own), pytest.approx(1e6 * sum(own) / (len(own) + 2 * sum(own))))


@pytest.mark.slow
def test_a_million_scattered_documents(index):
    index.ingest_texts({"text": f"Red tape {number}.", "lot": number % 2} for number in range(2_100_000))
    counts = index.count_many(["red tape", *(f"tape {number}" for number in range(300))], where="lot=1")
    assert [each.count for each in counts] == [1_050_000, *[0, 1] * 150]
    assert all(int(line.right.strip(" .")) % 2 for line in index.windows("red tape", where="lot=1"))
