import subprocess
import sys
import uuid

import numpy as np
import psycopg
import pytest

from indexer.lexical import nearest
from indexer.lexical.locks import loading
from indexer.lexical.vectors import choose_vectors
from literality import InputError

MATRIX = np.random.default_rng(0).normal(size=(1500, 8)).round(3)


@pytest.fixture
def words(index, write):
    rows = "".join(f"w{number} {' '.join(map(str, row))}\n" for number, row in enumerate(MATRIX))
    index.load_vectors(write("eight.txt", rows + "zero 0 0 0 0 0 0 0 0\n"))
    index.load_vectors(write("two.txt", "w0 1 0\nnorth 1e6 1e5\nsouth -1 0\nzzriver 0 1\nzzguitar 1 -1\n"))


@pytest.fixture
def two(index, owner, write):
    """Two vectors, and none of WordNet's candidates, which take seconds to embed."""
    owner.execute("TRUNCATE candidate CASCADE")
    index.load_vectors(write("two.txt", "zzriver 0 1\nzzguitar 1 0\n"))


def exact(k):
    units = MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True)
    return [f"w{number}" for number in np.argsort(-units @ units[0])[1 : k + 1]]


def indexes(db):
    return sorted(name for (name,) in db.execute("SELECT indexname FROM pg_indexes WHERE indexname LIKE 'hnsw%'"))


def test_k_neighbours_come_back_from_an_index_that_first_use_builds(words, index, owner):
    assert indexes(owner) == []
    eight = choose_vectors(owner, "eight")
    with owner.transaction():
        found = nearest.nearest_words(owner, eight, "W0", 100)
        scans = owner.execute("SELECT pg_stat_get_xact_numscans(%s::regclass)", indexes(owner)).fetchone()
    assert (indexes(owner), scans) == ([f"hnsw_word_{eight.id}"], (1,))
    assert [word for word, _ in found] == exact(100)
    assert [word for word, _ in nearest.nearest_words(owner, eight, "w0", 1200)] == exact(1200)
    assert len(nearest.nearest_words(owner, eight, "w0", 5000)) == 1499
    assert nearest.nearest_words(owner, eight, "absent", 5) == nearest.nearest_words(owner, eight, "zero", 5) == []
    assert nearest.nearest_words(owner, choose_vectors(owner, "two"), "w0", 1) == [
        ("north", pytest.approx(0.995, 1e-3))
    ]
    for name in ("eight", "two"):
        index.drop("vectors", name)
    assert indexes(owner) == []


def test_those_who_cannot_build_the_index_get_the_same_by_an_exact_scan(words, index, owner):
    query = "SELECT neighbour FROM literality.nearest_words('w0', 100, 'eight')"
    assert [row["neighbour"] for row in index.sql(query)] == exact(100)
    with owner.transaction(force_rollback=True):
        owner.execute(f"CREATE ROLE {(role := f'reader_{uuid.uuid4().hex}')} IN ROLE pg_read_all_data")
        owner.execute(f"SET LOCAL ROLE {role}; SET LOCAL search_path = ''")
        assert [word for (word,) in owner.execute(query)] == exact(100)
        assert indexes(owner) == []


def test_the_set_must_be_clear(words, index):
    for arguments in ("'w0'", "'w0', 3, 'absent'"):
        with pytest.raises(InputError, match="There are: eight, two"):
            index.sql(f"SELECT * FROM nearest_words({arguments})")
    index.drop("vectors", "two")
    assert len(index.sql("SELECT * FROM nearest_words('w0')")) == 10


def test_nearest_candidates_are_never_stale(two, index, owner, write):
    def load(*texts):
        index.load_kb(write("kb.jsonl", [{"phrase": "heavy metal", "text": text} for text in texts]))

    def texts(rows):
        return [row["text"] for row in rows]

    query = "SELECT text FROM nearest_candidates('The ZZriver, again!', 5)"
    load("zzguitar", "zzriver zzguitar", "nothing known")
    assert texts(index.sql(query)) == ["zzriver zzguitar", "zzguitar"]
    nearest.build_indexes(owner)
    assert len(indexes(owner)) == 2
    assert texts(index.sql(query)) == ["zzriver zzguitar", "zzguitar"]
    load("zzguitar", "zzriver")
    assert texts(index.sql(query)) == ["zzriver", "zzguitar"]
    assert texts(owner.cursor(row_factory=psycopg.rows.dict_row).execute(query)) == ["zzriver", "zzguitar"]


def test_a_killed_upgrade_frees_the_store_and_keeps_the_indexes_it_finished(two, index, owner, capsys):
    script = """if True:
        from indexer import Index
        from indexer.lexical import vectors
        vectors.ensure_vectors = lambda *_: None  # a large download
        Index().upgrade()"""
    with psycopg.connect(index.settings.postgres_url) as obstacle:
        obstacle.execute("LOCK literality.candidate_vector IN SHARE MODE")  # stands for a build of hours
        with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as upgrade:
            said = [upgrade.stderr.readline() for _ in range(3)]
            upgrade.kill()
        assert "safe to interrupt" in said[0]
        assert [line.split(" of ")[0] for line in said[1:]] == ["Indexing the words", "Indexing the candidates"]
        owner.execute("SET lock_timeout = '20s'")
        with loading(owner):
            assert indexes(owner) == [f"hnsw_word_{choose_vectors(owner, 'two').id}"]
    nearest.build_indexes(owner)
    assert len(indexes(owner)) == 2
    assert "Indexing the words" not in capsys.readouterr().err


def test_the_index_finds_nearest_words(words, index):
    assert index.nearest_words("W0", 2, vector_set="two") == [
        ("north", pytest.approx(0.995, abs=1e-3)),
        ("zzguitar", pytest.approx(0.707, abs=1e-3)),
    ]


def test_phrases_are_near_by_their_senses_not_their_words(two, index, owner, write, capsys):
    senses = [
        ("pull one's leg", "zzriver"),
        ("pull one's leg", "zzguitar"),
        ("zzguitar solo", "zzriver zzriver zzriver zzguitar"),
        ("zzguitar solo", "zzriver zzguitar"),
        ("heavy metal", "zzguitar"),
        *((f"word{number}", "zzriver") for number in range(60)),
    ]
    index.load_kb(write("kb.jsonl", [{"phrase": phrase, "text": text} for phrase, text in senses]))
    scanned = index.sql("SELECT * FROM nearest_phrases('Pull someone’s leg!', 2)")
    assert [(row["neighbour"], row["similarity"], row["own_meaning"]) for row in scanned] == [
        ("heavy metal", pytest.approx(1), "zzguitar"),
        ("zzguitar solo", pytest.approx(0.9**0.5), "zzriver"),
    ]
    assert (indexes(owner), "no index yet" in capsys.readouterr().err) == ([], True)
    assert index.nearest_phrases("pull one's leg", 2) == index.nearest_phrases("pull one's leg", 9) == scanned
    assert len(indexes(owner)) == 1
    described = index.nearest_phrases("a zzriver", 2)
    assert [(row["neighbour"], row["own_meaning"]) for row in described] == [
        ("pull one's leg", None),
        ("zzguitar solo", None),
    ]
    assert index.nearest_phrases("nothing known") == []
    assert [row["text"] for row in index.nearest_candidates("zzguitar", 2)] == ["zzguitar"] * 2
