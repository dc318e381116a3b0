import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

from indexer.errors import InputError
from indexer.formats.records import Skipped
from indexer.formats.vectors import read_vectors

SHARED = Path(__file__).parents[2] / "shared"


def read(tmp_path, content, format=None):
    (tmp_path / "v").write_bytes(content)
    rows = read_vectors(tmp_path / "v", format=format)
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
    ("name", "shape", "word", "values"),
    [
        ("vectors/test_glove.txt", (76, 50), "the", [0.418, 0.24968, -0.41242]),
        ("vectors/word2vec_pre_kv_c", (1750, 10), "the", [-0.561106, -1.975698]),
        ("vectors/lee_fasttext.vec", (1762, 10), "the", [-0.65992, 0.20966]),
        ("vectors/w2v_keyedvectors_load_test.modeldata", (2, 3), "ありがとう\ufffd", [0.6, 0.6, 0.6]),
        ("vectors-binary/euclidean_vectors.bin", (2747, 10), "the", [0.42145327, 0.93435585]),
        ("vectors-binary/similarity.bin", (41, 100), "Berlin", [1.4724287, -3.0660472]),
        ("vectors-binary/utf8-incomplete.bin", (3, 3), "meren", [-0.70710677, 0, 0.70710677]),
    ],
)
def test_real_files(name, shape, word, values):
    vectors = dict(read_vectors(SHARED / "data/formats" / name))
    matrix = np.stack(list(vectors.values()))
    assert (matrix.shape, matrix.dtype) == (shape, np.float32)
    assert vectors[word][: len(values)].tolist() == pytest.approx(values)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared data")
def test_the_odd_words_of_real_files():
    def words(name):
        return [word for word, _ in read_vectors(SHARED / "data/formats" / name)]

    glove = words("vectors/test_glove.txt")
    assert (glove[1], glove[-1]) == ("ö", "into")
    assert words("vectors/word2vec_pre_kv_c")[-1] == "indonesian"
    assert "</s>" in words("vectors/lee_fasttext.vec")
    assert words("vectors-binary/euclidean_vectors.bin")[-1] == "fly"
    assert "München" in words("vectors-binary/similarity.bin")
    assert words("vectors-binary/utf8-incomplete.bin") == ["meren", "zee\ufffdn", "rivieren"]


@pytest.mark.parametrize("format", ["glove", "fasttext", "word2vec-binary"])
def test_every_word_gets_its_own_vector_whatever_its_neighbours(tmp_path, format):
    chance = np.random.default_rng(0)
    matrix = chance.normal(size=(3000, 100)).astype("<f4")
    words = [f"w{number}".encode() for number in range(3000)]
    odd = [b"caf\xc3", b"7", b"#", b'"', b"\xc2\x85", *[b". . .", b"at a@b.com"] * (format != "word2vec-binary")]
    bad, *places = chance.choice(3000, len(odd) + 1, replace=False)
    matrix[bad, 5] = np.nan
    for place, word in zip(places, odd, strict=True):
        words[place] = word
    pack = np.ndarray.tobytes if format == "word2vec-binary" else lambda row: " ".join(map(str, row)).encode()
    content = b"".join(word + b" " + pack(row) + b"\n" for word, row in zip(words, matrix, strict=True))
    expected = [(word.decode(errors="replace"), row.tolist()) for word, row in zip(words, matrix, strict=True)]
    expected[bad] = bad + 1 + (format == "fasttext")
    content = b"3000 100\n" * (format != "glove") + content
    assert read(tmp_path, content) == read(tmp_path, gzip.compress(content, 1), format) == expected


def test_a_format_can_be_named(tmp_path):
    assert read(tmp_path, b"7 1\n8 2\n", "glove") == [("7", [1]), ("8", [2])]
    with pytest.raises(InputError, match="--format glove"):
        read(tmp_path, b"a 1 2\n", "word2vec")
    with pytest.raises(InputError, match="word2vec-binary"):
        read(tmp_path, b"a 1 2\n", "npy")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 3 4\nc 5", "truncated"),
        (b"2 99999\n", "16,000 dimensions"),
        (b"1 10\nab" + b" 0.1" * 9 + b"\n" * 5, "not a word and 10 numbers"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"1 1\na \0\0\0\0b \0\0\0\0", "that its header says"),
    ],
    ids=range(5),
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
