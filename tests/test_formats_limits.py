"""Small files that unpack to more than the reading process may hold."""

import gzip
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
import zstandard
from corpus_samples import response, save, wiki_dump, wiki_page
from pyarrow import parquet

CAP = 700_000_000
READ = f"""
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
from corpus_samples import Document, read_corpus
from indexer.errors import InputError
try:
    for record in read_corpus(Path(sys.argv[1]), format=sys.argv[2]):
        print(sum(map(len, record.text)) if isinstance(record, Document) else record.reason)
except InputError as error:
    print(error)
"""
FILLING = b"word " * 2_000_000
COPIES = CAP // len(FILLING) + 1
GOOD = response("<p>Good.")
ROW = "1\tGood.\t_\t_\t_\t_\t_\t_\t_\t_\n\n"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")


def read_under_the_cap(path, format):
    environment = {"PYTHONPATH": f"{Path(__file__).parent}:{Path(__file__).parents[1]}", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", READ, path, format], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("format", "before", "after"),
    [
        ("jsonl", '{"text": "', '"}\n{"text": "Good."}\n'),
        ("csv", 'id,text\n1,"', '"\n2,Good.\n'),
        ("mediawiki", *wiki_dump(wiki_page("A", "@"), wiki_page("B", "Good.")).split("@")),
        ("wikiextractor", '<doc id="1">\n', "\nGood.\n</doc>\n"),
        ("vertical", "<text>\n", "\nGood.\n</text>\n"),
        ("conllu", "1\t", f"\n\n{ROW}"),
        (
            "wet",
            f"WARC/1.0\nWARC-Type: conversion\nContent-Length: {COPIES * len(FILLING)}\n\n",
            f"\n\n{GOOD.decode()}",
        ),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_a_huge_record_is_skipped(tmp_path, format, before, after):
    pack = zstandard.compress
    (path := tmp_path / "bomb.zst").write_bytes(pack(before.encode()) + pack(FILLING) * COPIES + pack(after.encode()))
    skipped, good = read_under_the_cap(path, format)
    assert "over the limit" in skipped and good in ("5", "6")


def test_a_huge_html_file_is_refused(tmp_path):
    (path := tmp_path / "bomb.zst").write_bytes(zstandard.compress(FILLING) * COPIES)
    assert "over the limit" in read_under_the_cap(path, "html")[0]


def test_pages_that_explode_are_skipped(tmp_path):
    packed = "Content-Type: text/html\r\nContent-Encoding: gzip"
    bombs = [gzip.compress(FILLING) * COPIES, gzip.compress(b"<p>" * 6_000_000), gzip.compress(b"<div>" * 400_000)]
    path = save(tmp_path / "a.warc", b"".join(response(bomb, packed) + GOOD for bomb in bombs))
    found = read_under_the_cap(path, "warc")
    assert found[::2] == [
        "it is over the limit of 20,000,000 bytes",
        "it has over 500,000 tags",
        "its tags nest over 1,000 deep",
    ]
    assert found[1::2] == ["5"] * 3


def test_xml_entities_are_never_expanded(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    dump = wiki_dump(wiki_page("A", "&e10;"), wiki_page("B", "Good."))
    path = save(tmp_path / "a.xml", f'<!DOCTYPE mediawiki [<!ENTITY e0 "word">{entities}]>\n{dump}')
    assert read_under_the_cap(path, "mediawiki") == ["it is not well-formed XML (undefined entity)", "5"]


def test_a_parquet_value_that_every_row_shares_is_not_held_for_all_at_once(tmp_path):
    column = pyarrow.DictionaryArray.from_arrays([0] * COPIES, [FILLING.decode()])
    parquet.write_table(
        pyarrow.table({"text": column}),
        path := tmp_path / "a",
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=CAP,
    )
    assert read_under_the_cap(path, "parquet") == [str(len(FILLING))] * COPIES
