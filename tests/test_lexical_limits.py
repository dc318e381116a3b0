"""Past a stated limit comes a quick refusal, from a process that has little memory."""

import gzip
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from literality.cli import main
main()
"""
SENSE = b'{"phrase": "red tape", "text": "Rules."}\n'
TRIPLE = b'<http://dbpedia.org/resource/A> <http://dbpedia.org/ontology/abstract> "B." .\n'


def capped(*arguments, status):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr[-2000:]
    return done.stdout + done.stderr


def with_long_line(path, before, after, megabytes, filler=b"a "):
    path.write_bytes(gzip.compress(before) + gzip.compress(filler * 500_000) * megabytes + gzip.compress(after))
    return path


@pytest.mark.parametrize(
    ("command", "line"), [("load-kb", SENSE), ("load-kb", TRIPLE), ("load-vectors", b"a 1 2\n")], ids=range(3)
)
def test_a_line_larger_than_the_memory_is_skipped(index, tmp_path, command, line):
    path = with_long_line(tmp_path / "long.gz", line * 3, b"\n" + line + b"?\n" + line, 900)
    assert "over the limit of 16,000,000 bytes" in capped(command, path, status=0)
    assert [row["position"] for row in index.sql("SELECT position FROM skipped_entries ORDER BY 1")] == [4, 6]


def test_senses_up_to_the_limits_load_and_those_past_them_are_skipped(index, write):
    sense = {"phrase": "red tape", "text": "word " * 20_000}
    past = [sense | {"text": "word " * 3_000_000}, sense | {"phrase": "a " * 251}]
    output = capped("load-kb", write("long.jsonl", [sense] * 300 + past), "--json", status=0)
    assert all(each in output for each in ('"candidates": 300', "100,000 characters", "500 characters"))


def test_binary_vectors_without_end_are_refused(index, tmp_path):
    path = with_long_line(tmp_path / "v.gz", b"5 300\n", b"", 900, b"\1\2")
    assert "that its header says" in capped("load-vectors", path, status=1)


def test_a_long_phrase_or_scenario_costs_only_its_row(tiny, write):
    rows = f"phrase,scenario\n{'a ' * 13},\n{'a ' * 400_000},\nheavy metal,{'a ' * 400_000}\ntoxic river,beam\n"
    output = capped("score", "--file", write("p.csv", rows), "--method", "crm-words", "--json", status=0)
    limits = ["at most 12 words", "at most 500 characters", "at most 100,000 characters", '"phrase": "toxic river"']
    assert [limit in row for limit, row in zip(limits, output.splitlines(), strict=False)] == [True] * 4


def test_phrase_files_past_the_limits_are_refused(tiny, write, tmp_path):
    book = openpyxl.Workbook()
    for _ in range(10_000):
        book.active.append(["red tape"])
    book.active["XFD9"] = "stray"
    book.save(wide := tmp_path / "wide.xlsx")
    with zipfile.ZipFile(packed := tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(201_000_000))
    for path, limit in [
        (with_long_line(tmp_path / "large.csv.gz", b"phrase\n", b"", 900), "200 MB"),
        (with_long_line(tmp_path / "long.csv.gz", b"phrase,scenario\nred tape,", b"", 150), "line 2"),
        (write("keys.jsonl", [{"phrase": "red tape", str(key): 1} for key in range(20_000)]), "1,000 columns"),
        (write("commas.csv", "phrase" + ",x" * 400_000 + "\nred tape" * 1000), "1,000 columns"),
        (wide, "1,000 columns"),
        (packed, "200 MB"),
    ]:
        assert limit in capped("score", "--file", path, "--method", "crm-words", status=1)
