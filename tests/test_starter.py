import hashlib
import io
import json
import os
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import msgpack
import numpy as np
import pytest

from indexer.atomic import build_once
from indexer.errors import StoreError
from indexer.starter import install, vectors
from indexer.starter.text import starter_text
from indexer.starter.wordnet import read_wordnet


def test_concurrent_runs_build_once_over_what_a_killed_one_left(tmp_path):
    (tmp_path / "x.partial").mkdir()
    (tmp_path / "x.partial/half").touch()
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "whole").touch()

    with ThreadPoolExecutor() as pool:
        list(pool.map(build_once, [tmp_path / "x"] * 3, [build] * 3))
    assert len(builds) == 1
    assert [path.name for path in (tmp_path / "x").iterdir()] == ["whole"]


def test_only_a_whole_download_is_installed(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "p.tar", "w") as tar:
        for name in ["lib/wanted/a", "lib/other/b"]:
            member = tarfile.TarInfo(name)
            member.size, member.mode = 1, 0o666
            tar.addfile(member, io.BytesIO(b"x"))
    monkeypatch.setattr(install, "_channel_url", lambda: tmp_path.as_uri() + "/")
    package = install.Package("data", "p.tar", hashlib.sha256((tmp_path / "p.tar").read_bytes()).hexdigest(), 1)
    target = tmp_path / "data/p"

    def fetch(package):
        def build(folder):
            with install.downloaded(package, folder) as archive, archive.open("rb") as tar:
                install.extract(tar, "lib/", ("wanted/",), folder)

        build_once(target, build)

    with pytest.raises(StoreError, match="checksum"):
        fetch(replace(package, sha256="0"))
    with pytest.raises(StoreError, match="Check the network"):
        fetch(replace(package, path="absent.tar"))
    assert not [path for path in target.parent.iterdir() if path.is_dir()]
    fetch(package)
    assert sorted(target.rglob("*")) == [target / "wanted", target / "wanted/a"]
    assert (target / "wanted/a").stat().st_mode & 0o777 == 0o644


def test_starter_text_is_clean(tmp_path):
    files = {
        "brown/ca01": "\n\n\t``/`` Red/jj tape/nn ''/'' ?/. ?/.\n\n\n\tHalf/nn ,/, 1/2/cd ./.\n",
        "reuters/test/1": "ACME &lt;A> UP\n  It cut red\n  tape.\n      Shares rose.\n",
        "gutenberg/a.txt": "[A Book]\r\n\r\nIt cut _red_\r\ntape.\r\n\r\nThe end.\x1a",
        "movie_reviews/neg/a.txt": 'it is " fine " ( really ) . \nsee it ! \n',
        "abc/rural.txt": "Rain\nIt fell.\n\nSun\nIt shone.\n",
        "inaugural/1789-Washington.txt": "Citizens:\n\nCut red\ntape.\n",
    }
    for name, text in files.items():
        (tmp_path / "nltk" / name).parent.mkdir(parents=True)
        (tmp_path / "nltk" / name).write_text(text)
    lines = [line for path in starter_text(tmp_path).iterdir() for line in path.read_bytes().splitlines()]
    assert {record["id"]: record["text"] for record in map(json.loads, lines)} == {
        "brown/ca01": "“Red tape”?\nHalf, 1/2.",
        "reuters/test/1": "ACME <A> UP\nIt cut red tape.\nShares rose.",
        "gutenberg/a": "It cut red tape.\nThe end.",
        "movie_reviews/neg/a": "it is “fine” (really).\nsee it!",
        "abc/rural/1": "Rain\nIt fell.",
        "abc/rural/2": "Sun\nIt shone.",
        "inaugural/1789-Washington": "Citizens:\nCut red tape.",
    }


def test_default_vectors_are_folded_and_in_order_of_frequency(tmp_path):
    key = vectors._murmur_hash_64a
    assert key(b"coffee") == 3197928453018144401  # as in spaCy's documentation
    rows = {",": 0, "Apple": 3, "Paris": 4, "apple": 5, "PARIS": 1}
    folder = tmp_path / vectors.NAME
    folder.mkdir()
    (folder / "strings.json").write_text(json.dumps(sorted(rows)))
    (folder / "key2row").write_bytes(msgpack.packb({key(w.encode()): r for w, r in rows.items()} | {432: 2}))
    with (folder / "vectors").open("wb") as file:
        np.save(file, np.arange(6, dtype=np.float32).reshape(6, 1))
    found = [(word, vector[0]) for word, vector in vectors.default_vectors(tmp_path)]
    assert found == [("apple", 5), ("paris", 4), ("number", 2)]


@pytest.mark.slow
def test_the_real_packages(tmp_path, request):
    umask = os.umask(0o002)
    request.addfinalizer(lambda: os.umask(umask))
    wordnet = read_wordnet(tmp_path)
    synsets = {synset.name: synset for synset in wordnet.synsets}
    assert len(synsets) == 117_659
    assert synsets["dog.n.01"].lemmas[:2] == [("dog", 42), ("domestic dog", 0)]
    assert synsets["dog.n.01"].hypernyms == ["canine.n.02", "domestic_animal.n.01"]
    assert synsets["paris.n.01"].hypernyms == []
    assert {synset.pos for synset in wordnet.synsets} == set("nvar")
    assert ("v", "went", "go") in wordnet.exceptions
    assert sum(len(path.read_bytes().splitlines()) for path in starter_text(tmp_path).iterdir()) == 16_618
    commonest = dict(islice(vectors.default_vectors(tmp_path), 3))
    assert list(commonest) == ["the", "i", "to"]
    assert commonest["the"].shape == (300,)
    assert not [*tmp_path.rglob("*.conda"), *tmp_path.rglob("*.bz2")]
