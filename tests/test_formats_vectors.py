import struct
from pathlib import Path

import numpy as np
import pytest

from indexer.errors import InputError
from indexer.formats.records import Skipped
from indexer.formats.vectors import read_vectors

SHARED = Path(__file__).parents[2] / "shared"


def read(tmp_path, content):
    (tmp_path / "v").write_bytes(content)
    rows = read_vectors(tmp_path / "v")
    return [row.position if isinstance(row, Skipped) else (row[0], row[1].tolist()) for row in rows]


@pytest.mark.parametrize("header", [b"", b"4 2\n", b"\xef\xbb\xbf4 2\r\n", b"2000000 2\n"])
def test_words_may_hold_spaces_or_be_numbers_or_be_cut(tmp_path, header):
    rows = read(tmp_path, header + b". . . 1 2\n7 .5 -1e1 \r\na\xc2\xa0b 3 4\ncaf\xc3 5 6\n")
    assert rows == [(". . .", [1, 2]), ("7", [0.5, -10]), ("a\xa0b", [3, 4]), ("caf\ufffd", [5, 6])]


@pytest.mark.parametrize("bad", [b"x 1", b"x 1 2 3", b"x nan 1", b"x 1e99 1", b"x one 1"])
def test_a_bad_row_is_skipped(tmp_path, bad):
    assert read(tmp_path, bad + b"\na 1 2\nb 3 4\n") == [1, ("a", [1, 2]), ("b", [3, 4])]


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary(tmp_path, end):
    awkward = struct.unpack("<2f", b" \n \n\n 1 ")
    content = b"2 2\na " + struct.pack("<2f", *awkward) + end + b"b " + struct.pack("<2f", 3, 4) + end
    assert read(tmp_path, content) == [("a", list(awkward)), ("b", [3, 4])]
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path, content[:-3])


@pytest.mark.parametrize("content", [b"", b"some prose\nmore prose\n", b"3 2\na 1 2\nb 1 2.", b"PK\x03\x04"])
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(InputError):
        read(tmp_path, content)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared data")
@pytest.mark.parametrize(
    ("name", "shape", "word", "value"),
    [
        ("vectors/test_glove.txt", (76, 50), "the", 0.418),
        ("vectors/word2vec_pre_kv_c", (1750, 10), "the", -0.561106),
        ("vectors/lee_fasttext.vec", (1762, 10), "the", -0.65992),
        ("vectors/w2v_keyedvectors_load_test.modeldata", (2, 3), "ありがとう\ufffd", 0.6),
        ("vectors-binary/euclidean_vectors.bin", (2747, 10), "the", 0.42145327),
        ("vectors-binary/similarity.bin", (41, 100), "Berlin", 1.4724287),
        ("vectors-binary/utf8-incomplete.bin", (3, 3), "meren", -0.70710677),
    ],
)
def test_real_files(name, shape, word, value):
    vectors = dict(read_vectors(SHARED / "data/formats" / name))
    matrix = np.stack(list(vectors.values()))
    assert (matrix.shape, matrix.dtype) == (shape, np.float32)
    assert vectors[word][0] == pytest.approx(value)
