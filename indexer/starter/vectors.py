"""The default word vectors: those of spaCy's large English model, read without spaCy."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from indexer.atomic import build_once
from indexer.starter.install import Package, downloaded, extract

NAME = "en_core_web_lg"

_BUILD = f"spacy-model-{NAME}-3.8.0-pyhd8ed1ab_0"
_PACKAGE = Package(
    f"the word vectors {NAME}",
    f"noarch/{_BUILD}.conda",
    "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    310_436_575,
)

# spaCy keys the names of its dependency labels by a fixed number, not by hash. These are also words.
_LABEL_KEYS = {
    401: "agent",
    411: "cop",
    423: "mark",
    424: "meta",
    432: "number",
    441: "possessive",
    443: "prep",
    449: "root",
}


def default_vectors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """One vector for each case-folded word, the most frequent first."""
    vocabulary = build_once(folder / NAME, _install)
    matrix = np.asarray(np.load(vocabulary / "vectors", mmap_mode="r"))
    for word, row in _folded(_rows(vocabulary)).items():
        yield word, matrix[row]


def _install(target: Path) -> None:
    from xopen import xopen

    with (
        downloaded(_PACKAGE, target) as archive,
        zipfile.ZipFile(archive) as package,
        package.open(f"pkg-{_BUILD}.tar.zst") as compressed,
        xopen(compressed, "rb", threads=0, format="zst") as tar,
    ):
        prefix = f"site-packages/{NAME}/{NAME}-3.8.0/vocab/"
        extract(tar, prefix, ("vectors", "key2row", "strings.json"), target)


def _rows(vocabulary: Path) -> dict[str, int]:
    """Each word, as written, with its row. The keys are in order of frequency; the rows are not."""
    import msgpack

    rows = msgpack.unpackb((vocabulary / "key2row").read_bytes(), strict_map_key=False)
    strings = orjson.loads((vocabulary / "strings.json").read_bytes())
    words = {_murmur_hash_64a(string.encode()): string for string in strings} | _LABEL_KEYS
    return {words[key]: row for key, row in rows.items() if key in words}


def _folded(rows: dict[str, int]) -> dict[str, int]:
    """Each case-folded word with its lower-case form's row, or else its commonest form's."""
    chosen: dict[str, int] = {}
    for word, row in rows.items():
        if any(map(str.isalnum, word)):
            chosen.setdefault(word.casefold(), rows.get(word.casefold(), row))
    return chosen


def _murmur_hash_64a(data: bytes) -> int:
    """Appleby's MurmurHash64A with seed 1, spaCy's key for a string. Its package offers it only to Cython."""
    multiplier, mask = 0xC6A4A7935BD1E995, (1 << 64) - 1
    state = 1 ^ (len(data) * multiplier & mask)
    for start in range(0, len(data), 8):
        block = int.from_bytes(data[start : start + 8], "little")
        if start + 8 <= len(data):
            block = block * multiplier & mask
            block = (block ^ block >> 47) * multiplier & mask
        state = (state ^ block) * multiplier & mask
    state = (state ^ state >> 47) * multiplier & mask
    return state ^ state >> 47
