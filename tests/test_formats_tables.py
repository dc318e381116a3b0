import csv
import datetime
import io
from decimal import Decimal

import pyarrow
import pytest
from corpus_samples import records, save, texts
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from indexer.errors import InputError
from indexer.formats.corpus import table
from indexer.formats.records import Document


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text,year\n7,"Red, tape",2001\n'),
        ("piped", 'id,text,year\r\n7,"Red, tape",2001'),
        ("a.txt", "id\ttext\tyear\n7\tRed, tape\t2001\n"),
        ("a.csv", "\ufeffText\n;;\nID;Text;year\n\n7;Red, tape;2001\n;;\nID;Text;year\n"),
        ("a.csv.gz", 'sep=|\r,id,x\rid|Body|year|\r7|"Red, tape"|2001||\r'),
        ("a.csv", 'id, text, year\n7, "Red, tape", 2001\n'),
        ("a.csv", ',id,text,year\n0,7,"Red, tape",2001\n'),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content):
    assert records(save(tmp_path / name, content)) == [Document("7", None, None, {"year": "2001"}, "Red, tape")]


@pytest.mark.parametrize("prose", ["Title, text, and more\nOne, two, three\n", "Text\nwas here.\n", "Contents\n\nI\n"])
def test_prose_is_not_taken_for_a_table(tmp_path, prose):
    assert texts(save(tmp_path / "a.txt", prose))[0].split() == prose.split()


@given(st.lists(st.text('A ,;"\n\t', max_size=12).map("X{}X".format), min_size=1, max_size=6), st.sampled_from(",;"))
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, cells, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(cells)])
    assert texts(save(tmp_path_factory.getbasetemp() / "a.csv", written.getvalue())) == cells


@given(st.lists(st.text('A ,"', max_size=6).filter(lambda cell: "A" in cell), min_size=1, max_size=6))
def test_stray_quotes_in_a_tsv_swallow_no_row(tmp_path_factory, cells):
    content = "id\ttext\n" + "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    found = texts(save(tmp_path_factory.getbasetemp() / "a.tsv", content))
    assert [text.count("A") for text in found] == [cell.count("A") for cell in cells]


def test_quoted_tsv_and_stray_quotes_in_csv(tmp_path):
    assert texts(save(tmp_path / "a.tsv", 'id\ttext\n1\t"One\n""Two"""\n')) == ['One\n"Two"']
    assert texts(save(tmp_path / "a.csv", 'id,text\n1,"Open\n2,Next\n3,"A, b"\n')) == ['"Open', "Next", "A, b"]
    assert texts(save(tmp_path / "a.csv", "text\nOne, two\n")) == ["One, two"]


def test_bad_rows_are_skipped_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_RECORD_BYTES", 50)
    found = texts(save(tmp_path / "a.csv", f'id,text\n1,"A\nB"\n2,one,two\n3\n4,{"x" * 200}\n5,C\n6,D\n'))
    assert [each if isinstance(each, str) else each.position for each in found] == ["A\nB", 4, 5, 6, "C", "D"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,story\n1,Red tape\n", "--text-field.*id, story"),
        ("id,kind,story\n1,text,Red tape\n2,text,More\n", "--text-field.*id, kind, story"),
        ("id,text\n1,a,b\n2,c,d\n", "2 of 2 records.*line 2.*double quotes"),
        ('id,text\n1,"Cut sh', "truncated"),
        ("id,text\n1,café\n".encode("cp1252"), "--encoding"),
        ("id,text\n1,café\n".encode("utf-16"), "--encoding utf-16"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        texts(save(tmp_path / "a.csv", content))


def test_the_text_column_can_be_named_or_numbered(tmp_path):
    assert texts(save(tmp_path / "a.csv", "text,Story\nno,Red tape\n"), text_field="story") == ["Red tape"]
    assert texts(save(tmp_path / "a.tsv", "1\tRed\n2\tTape\n"), text_field="2") == ["Red", "Tape"]


@pytest.mark.parametrize("name", ["a.parquet", "part-0", "a.parquet.gz"])
def test_parquet(tmp_path, name):
    columns = {
        "id": [1, 2, 3],
        "Text": ["Red tape.", None, "Two."],
        "day": [datetime.date(2001, 2, 3)] * 3,
        "at": pyarrow.array([1] * 3, pyarrow.timestamp("ns")),
        "price": [Decimal("1.5")] * 3,
        "tags": [["a"]] * 3,
        "image": [b"\0"] * 3,
    }
    parquet.write_table(pyarrow.table(columns), written := io.BytesIO(), row_group_size=2)
    first, skipped, last = records(path := save(tmp_path / name, written.getvalue()))
    fields = {"day": "2001-02-03", "at": "1970-01-01 00:00:00.000000001", "price": "1.5"}
    assert first == Document("1", None, None, fields, "Red tape.")
    assert (skipped.position, skipped.unit, last.text) == (2, "row", "Two.")
    with pytest.raises(InputError, match=r"--text-field.*id, Text"):
        texts(path, text_field="story")
    with pytest.raises(InputError, match="truncated"):
        texts(save(path, written.getvalue()[:-9]))
