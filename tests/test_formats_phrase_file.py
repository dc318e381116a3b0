import gzip
import io
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.formats.phrase_file import read_phrase_file
from indexer.formats.table_output import write_table

RATINGS = Path(__file__).parents[2] / "shared/data/ratings"
CLEAN = "phrase,scenario,rating\ncafé society,It’s chic,1.5\nred tape,,4\n"
ROWS = [("café society", "It’s chic", 1.5), ("red tape", None, 4)]
WRITE = "import os, resource, sys; from indexer.formats.table_output import InputError, write_table"


def read(tmp_path, content, name="p.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_phrase_file(tmp_path / name, **options)


def triples(file):
    return [(row.phrase, row.scenario, row.rating) for row in file.rows]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN + "Total:,,5.5\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        f"```csv\n{CLEAN}```\n",
        "sep=;\r\nPhrases;;\r\n;;\r\nPhrase;Scenario;Rating\r\ncafé society;It’s chic;1,5\r\n\r\nred tape;;4",
        'My list, 2024\n Phrase , scenario ,rating\ncafé\xa0society , "It’s chic" ,"1,5",,\nred tape,, 4\n',
        "phrase,rating,scenario\ncafé society,1.5,It’s chic\nphrase,rating,scenario\nred tape,4\n",
        '{"Phrase": "café society", "scenario": "It’s chic", "rating": 1.5}\n\n{"Phrase": "red tape", "rating": "4"}',
    ],
)
def test_the_ways_people_save_one_table(tmp_path, content):
    assert triples(read(tmp_path, content, rated=True)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "scenario"),
    [
        *(("cp1252", text) for text in ["déjà vu", "It costs £3", "It costs €3", "“No” — twice…", "El Niño", "20°C"]),
        *(("mac-roman", text) for text in ["déjà vu", "devil’s advocate", "A piñata in Zürich"]),
        ("cp1250", "Lech Wałęsa lived in Gdańsk and Łódź"),
        ("cp1251", "бюрократическая волокита"),
        ("cp1253", "γραφειοκρατία και χαρτιά"),
        ("cp932", "お役所仕事のことです"),
        ("cp949", "관료적 형식주의"),
        ("gbk", "官僚作风和繁文缛节"),
    ],
)
def test_spreadsheets_code_pages_are_decoded_and_named(tmp_path, capsys, encoding, scenario):
    file = read(tmp_path, f"phrase,scenario\nred tape,Cut the red tape.\nhot dog,{scenario}\n".encode(encoding))
    assert file.rows[1].scenario == scenario
    assert "was read as" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sound", "stray"),
    [
        ("café society", b"devil\x92s advocate"),
        ("волокита", b"red \xff tape"),
        ("It’s", "déjà vu, à côté".encode("cp1252")),
    ],
)
def test_utf8_with_a_line_in_another_encoding_is_refused_by_its_line(tmp_path, sound, stray):
    with pytest.raises(InputError, match="line 3: it is not valid UTF-8"):
        read(tmp_path, f"{sound}\nred tape\n".encode() + stray + b"\nhot dog\n", "p.txt")


def test_one_accent_far_down_is_decoded(tmp_path):
    file = read(tmp_path, ("red tape\n" * 30_000 + "café society\n").encode("cp1252"), "p.txt")
    assert file.rows[-1].phrase == "café society"


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Idioms"], [], [None, "Phrase", "Scenario", "Rating"], *((None, *row) for row in ROWS)]:
        sheet.append(row)
    sheet["XFD4"].number_format = "0.0"  # formatted, and empty
    book.save(tmp_path / "p.xlsx")
    file = read_phrase_file(tmp_path / "p.xlsx")
    assert (file.columns, triples(file)) == (["Phrase", "Scenario", "Rating"], ROWS)
    assert [row.line for row in file.rows] == [4, 5]


def test_a_list_on_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"red tape\n\nwell, well\na\nb\nphrase\n")))
    assert [row.phrase for row in read_phrase_file("-").rows] == [
        "red tape",
        "well, well",
        "a",
        "b",
        "phrase",
    ]


@pytest.mark.parametrize(
    ("cells", "scenarios"),
    [
        (['"Never closed', "plain"], ['"Never closed', "plain"]),
        (['"Never closed', "plain", 'six inches: 6"'], ['"Never closed', "plain", 'six inches: 6"']),
        (['"Speech."', 'He said "no".'], ['"Speech."', 'He said "no".']),
        (['"He said ""no""."', '"two\nlines"', '"a, b"'], ['He said "no".', "two\nlines", "a, b"]),
        (['"Never closed', '"He said ""no""."'], ['"Never closed', 'He said "no".']),
    ],
)
def test_quotes_in_tsv(tmp_path, cells, scenarios):
    content = "phrase\tscenario\n" + "".join(f"red tape\t{cell}\n" for cell in cells)
    assert [row.scenario for row in read(tmp_path, content, "p.tsv").rows] == scenarios


@pytest.mark.parametrize("separator", ",;")
def test_a_quote_that_never_closes_in_csv_swallows_no_row(tmp_path, separator):
    content = 'phrase,scenario\nred tape,"Never closed\nhot dog,plain\n'.replace(",", separator)
    assert [row.scenario for row in read(tmp_path, content).rows] == ['"Never closed', "plain"]


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("text", ["=SUM(A1)", "+A1", "-A1", "@A1", "<script>"])
def test_what_a_spreadsheet_would_run_stays_text(tmp_path, extension, text):
    write_table(path := tmp_path / f"o.{extension}", ["phrase", text], [{"phrase": "a", text: text}])
    if extension == "xlsx":
        assert [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(path).active["B"]] == [(text, "s")] * 2
    else:
        assert path.read_text().count(f"'{text}") == (0 if text == "<script>" else 2)
    assert read_phrase_file(path).rows[0].cells == {"phrase": "a", text: text}


def test_no_column_or_row_is_lost(tmp_path):
    file = read(tmp_path, "phrase,note,note,,\n,a,b,c,\n")
    assert file.columns == ["phrase", "note", "note_2", "column_4"]
    assert file.rows[0].cells == {"phrase": "", "note": "a", "note_2": "b", "column_4": "c"}


def test_columns_can_be_named(tmp_path, capsys):
    content = "MWE;Sentence;Mean\nred tape;Cut it;2\n"
    file = read(tmp_path, content, phrase_column="mwe", scenario_column="Sentence", rating_column="mean")
    assert triples(file) == [("red tape", "Cut it", 2)]
    read(tmp_path, content, phrase_column="mwe")
    assert "--scenario-column 'Sentence'" in capsys.readouterr().err
    assert read(tmp_path, "phrase,phrase\na,b", phrase_column="phrase_2").rows[0].phrase == "b"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("mwe,context\na,b\n", {}, r"line 1.*--phrase-column"),
        ("Scenario\nCut the red tape.\n", {}, "only the column 'Scenario'"),
        ("usage\nCut the red tape.\n", {"scenario_column": "usage"}, "only the column 'usage'"),
        ("phrase,phrase\na,b\n", {}, "--phrase-column"),
        ("phrase\na\n", {"scenario_column": "context"}, "--scenario-column"),
        ("phrase\na\n", {"rated": True}, "--rating-column"),
        ("phrase,rating\na,1\n\nb,n/a\n", {"rated": True}, r"line 4.*n/a"),
        ("phrase,rating\na,nan\n", {"rated": True}, "line 2"),
        ("phrase,scenario\na,one, two\n", {}, "line 2: 3 cells"),
        ('{"phrase": "a"}\n{oops\n', {}, "line 2"),
        ('[\n {"phrase": "a"}\n]', {}, "jq"),
        (b"PK\x03\x04broken", {}, "xlsx"),
        (bytes(range(256)), {}, "no readable text"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, **options)


@pytest.mark.parametrize("path", sorted(RATINGS.glob("*.tsv")), ids=lambda path: path.name)
def test_real_ratings_are_read_to_the_letter(path):
    _, *lines = (line.split("\t") for line in path.read_text("utf-8").rstrip("\n").split("\n"))
    expected = [(phrase, scenario or None, float(rating)) for phrase, scenario, rating, *_ in lines]
    assert triples(read_phrase_file(path, rated=True)) == expected


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "xlsx", "csv.gz"])
@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(st.lists(st.text("aé1 ,;\"'=-@\n", max_size=8), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, extension, scenarios):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{extension}"
    write_table(path, ["phrase", "scenario"], [{"phrase": "-ish", "scenario": s} for s in scenarios])
    assert triples(read_phrase_file(path)) == [("-ish", s.strip() or None, None) for s in scenarios]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = {"a": "=SUM(A1)", "b": -0.5, "c": "-2", "d": None, "e": ["x"]}
    write_table(tmp_path / "o.csv", list(row), [row])
    assert (tmp_path / "o.csv").read_text() == 'a,b,c,d,e\n\'=SUM(A1),-0.5,-2,,"[""x""]"\n'
    write_table(tmp_path / "o.xlsx", list(row), [row])
    formula, number, *_ = openpyxl.load_workbook(tmp_path / "o.xlsx").active[2]
    assert (formula.value, formula.data_type, number.value) == ("=SUM(A1)", "s", -0.5)


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx"])
def test_output_is_whole_or_absent(tmp_path, extension):
    def failing():
        yield {"phrase": "new"}
        raise KeyboardInterrupt

    path = tmp_path / f"o.{extension}"
    write_table(path, ["phrase"], [{"phrase": "old"}])
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["phrase"], failing())
    assert list(tmp_path.iterdir()) == [path]
    assert read_phrase_file(path).rows[0].phrase == "old"
    (tmp_path / "usual").touch()
    assert path.stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_the_next_writer_deletes_what_a_killed_one_left_and_spares_a_live_one(tmp_path):
    script = f"{WRITE}; write_table(sys.argv[1], ['phrase'], map(os._exit, [9]))"
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "killed.csv"]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 1

    def rows():
        write_table(tmp_path / "inner.csv", ["phrase"], [])
        yield {"phrase": "red tape"}

    write_table(tmp_path / "outer.csv", ["phrase"], rows())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "inner.csv": "phrase\n",
        "outer.csv": "phrase\nred tape\n",
    }


@pytest.mark.parametrize("rows", [1, 5000], ids=["the workbook", "openpyxl's scratch file"])
def test_a_workbook_that_the_disk_refuses_is_absent_and_explained(tmp_path, rows):
    script = f"""{WRITE}
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    write_table(sys.argv[1], ["phrase"], [dict(phrase="red tape")] * {rows})
except InputError as error:
    print(error)"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "o.xlsx"], capture_output=True, text=True)
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])
    assert re.match("Cannot write .*File too large", done.stdout)


@pytest.mark.parametrize("name", ["o.docx", "absent/o.csv"])
def test_a_bad_output_path_fails_before_any_work(tmp_path, name):
    rows = iter([{"phrase": "a"}])
    with pytest.raises(InputError, match=name):
        write_table(tmp_path / name, ["phrase"], rows)
    assert list(rows) == [{"phrase": "a"}]
