import uuid

import numpy as np
import psycopg
import pytest

from indexer.lexical import nearest
from indexer.lexical.vectors import choose_vectors
from literality import InputError

MATRIX = np.random.default_rng(0).normal(size=(1500, 8)).round(3)


@pytest.fixture
def words(index, write):
    rows = "".join(f"w{number} {' '.join(map(str, row))}\n" for number, row in enumerate(MATRIX))
    index.load_vectors(write("eight.txt", rows + "zero 0 0 0 0 0 0 0 0\n"))
    index.load_vectors(write("two.txt", "w0 1 0\nnorth 1e6 1e5\nsouth -1 0\nzzriver 0 1\nzzguitar 1 -1\n"))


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


def test_nearest_candidates_are_never_stale(index, owner, write):
    def load(*texts):
        index.load_kb(write("kb.jsonl", [{"phrase": "heavy metal", "text": text} for text in texts]))

    def texts(rows):
        return [row["text"] for row in rows]

    query = "SELECT text FROM nearest_candidates('The ZZriver, again!', 5)"
    index.load_vectors(write("two.txt", "zzriver 0 1\nzzguitar 1 0\n"))
    load("zzguitar", "zzriver zzguitar", "nothing known")
    assert texts(index.sql(query)) == ["zzriver zzguitar", "zzguitar"]
    nearest.build_indexes(owner)
    assert len(indexes(owner)) == 2
    assert texts(index.sql(query)) == ["zzriver zzguitar", "zzguitar"]
    load("zzguitar", "zzriver")
    assert texts(index.sql(query)) == ["zzriver", "zzguitar"]
    assert texts(owner.cursor(row_factory=psycopg.rows.dict_row).execute(query)) == ["zzriver", "zzguitar"]
