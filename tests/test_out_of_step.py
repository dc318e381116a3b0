"""Every way of reading a corpus refuses it when the two stores disagree, and the repair that it names works."""

import re
import shlex

import pytest
from plain_scan import scanned, stored, write_texts

from indexer.stores.search_client import open_client
from literality import Index, Scorer, StoreError


class Passages:
    """A corpus's index, as the search server's administrator can change it."""

    def __init__(self, index):
        self.client, self.name = open_client(index.settings), index.sql("SELECT * FROM corpus")[0]["search_index"]

    def all(self):
        return self.client.search(index=self.name, size=1000, sort="part")["hits"]["hits"]

    def add(self, hits):
        for hit in hits:
            self.client.index(index=self.name, document=hit["_source"])
        self.client.indices.refresh(index=self.name)

    def delete(self, hits):
        self.client.delete_by_query(index=self.name, query={"ids": {"values": [h["_id"] for h in hits]}}, refresh=True)


DAMAGE = {
    "deleted": (lambda p: p.client.indices.delete(index=p.name), "is missing"),
    "closed": (lambda p: p.client.indices.close(index=p.name), "is closed"),
    "emptied": (lambda p: p.delete(p.all()), "has 0 passages"),
    "one lost": (lambda p: p.delete(p.all()[:1]), r"passages, not \d+"),
    "one doubled": (lambda p: p.add(p.all()[:1]), r"passages, not \d+"),
    "one lost and another doubled": (lambda p: (p.add(p.all()[-1:]), p.delete(p.all()[:1])), "others twice"),
}


@pytest.fixture
def folder(index, write, tmp_path):
    index.load_vectors(write("vectors.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\n"))
    index.ingest(folder := write_texts(tmp_path / "texts", "ab", 1), corpus="my texts")
    return folder


def readings(index, folder):
    """Once each has run, some need nothing but Postgres: its caches, or its filter of the pairs that occur."""
    return [
        lambda: index.count("red tape"),
        lambda: index.count("never seen"),
        lambda: index.windows("red tape"),
        lambda: index.windows("never seen", like="a river"),
        lambda: Scorer(index, "crm").score("heavy metal", "A toxic river."),
        lambda: Scorer(index, "crm").score("never seen"),
        lambda: Scorer(index, "neighbours").score("heavy metal"),
        lambda: index.ingest(folder, corpus="my texts"),
    ]


def assert_refused_until_repaired(index, cli, folder, cause):
    for reading in readings(index, folder):
        with pytest.raises(StoreError, match=f"out of step.*{cause}") as caught:
            reading()
    assert str(caught.value) in cli("status", status=1).stdout
    saved = index.sql("SELECT * FROM scores")
    cli(*shlex.split(re.search("`literality (corpus drop .*?)`", str(caught.value))[1]), answer="y\n")
    index.ingest(folder, corpus="my texts")
    assert stored(index, "my texts") == scanned(folder)
    assert (cli("status", "--json").rows[0]["faults"], index.sql("SELECT * FROM scores")) == ({}, saved)


def test_each_kind_of_damage_to_an_index(index, cli, folder):
    for damage, cause in DAMAGE.values():
        for reading in readings(index, folder):
            reading()
        damage(Passages(index))
        assert_refused_until_repaired(index, cli, folder, cause)


def test_an_index_whose_shard_is_gone(index, cli, folder):
    passages = Passages(index)
    passages.client.indices.delete(index=passages.name)
    nowhere = {"routing.allocation.require._name": "no such node"}
    passages.client.indices.create(index=passages.name, settings=nowhere, wait_for_active_shards=0)
    assert_refused_until_repaired(index, cli, folder, "is damaged")


def test_an_older_copy_of_the_index(index, cli, folder):
    passages = Passages(index)
    older = passages.all()
    # The same number of passages, so that their count alone would not tell.
    (folder / "b.jsonl").write_text((folder / "b.jsonl").read_text().replace("red tape", "red beam"))
    index.ingest(folder, corpus="my texts")
    assert len(passages.all()) == len(older)
    passages.delete(passages.all())
    passages.add(older)
    assert_refused_until_repaired(index, cli, folder, "passages")


@pytest.mark.parametrize(
    ("changed", "cause"), [("c", "never recorded"), pytest.param("b", "passages, not", marks=pytest.mark.slow)]
)
def test_an_older_copy_of_postgres(index, cli, folder, new_database, monkeypatch, changed, cause):
    index.close()
    monkeypatch.setenv("LITERALITY_POSTGRES_URL", new_database(index.settings.postgres_url.rpartition("=")[2]))
    index.ingest(write_texts(folder, changed, 2), corpus="my texts")
    with Index() as older:
        assert_refused_until_repaired(older, cli, folder, cause)
        older.drop("corpus", "my texts")


def test_a_closed_index_spares_other_corpora_and_opens_as_status_says(index, cli, folder):
    passages = Passages(index)
    index.ingest(folder, corpus="sound")
    passages.client.indices.close(index=passages.name)
    ((name, fault),) = cli("status", "--json", status=1).rows[0]["faults"].items()
    assert (name, stored(index, "sound")) == ("my texts", scanned(folder))
    passages.client.perform_request(*re.search(r"(POST) (\S+)", fault).groups())
    assert stored(index, "my texts") == scanned(folder)
