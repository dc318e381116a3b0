"""A real cluster of three nodes gives a single node's answers, or an error, whichever node is killed."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_scan import PHRASES, scanned, stored, write_texts
from search_cluster import running_cluster

from indexer.stores import search, search_client
from literality import Index, Scorer, StoreError

pytestmark = pytest.mark.slow

PAIRS = [(phrase, scenario) for phrase in PHRASES[:3] for scenario in (None, f"The toxic river and its {phrase}.")]


@pytest.fixture(scope="module")
def cluster(home):
    with running_cluster(home) as cluster:
        yield cluster


@pytest.fixture
def folder(index, tmp_path, write):
    """Its text is in the corpus `single`, on the one local node."""
    index.load_vectors(write("vectors.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\n"))
    index.ingest(folder := write_texts(tmp_path / "texts", "abcd", 1, documents=3, sentences=300), corpus="single")
    return folder


@pytest.fixture
def spread(index, cluster):
    """The same Postgres, with the cluster for its search server."""
    cluster.whole()
    with Index(elasticsearch_url=cluster.url) as spread:
        yield spread
        spread.drop("corpus", "default")


@pytest.fixture
def kill_during(cluster, index, monkeypatch):
    """Kills a node with a primary shard, the master if that has one, just as the nth request of a kind goes out."""
    perform, killed = search_client._ClusterNode.perform_request, []

    def kill_during(kind, nth):
        requests = itertools.count(1)

        def performing(node, method, target, *arguments, **options):
            if kind in target.encode() + (options.get("body") or b"") and next(requests) == nth:
                killed.append(threading.Timer(0.005, cluster.kill, [victim(cluster, index)]))
                killed[0].start()
            return perform(node, method, target, *arguments, **options)

        monkeypatch.setattr(search_client._ClusterNode, "perform_request", performing)

    yield kill_during
    killed[0].join()


def victim(cluster, index):
    holders = cluster.primaries(index.sql("SELECT search_index FROM corpus WHERE name = 'default'")[0]["search_index"])
    return master if (master := cluster.master()) in holders else holders[0]


def scores(index, corpus, method):
    results = list(Scorer(index, method, corpus=corpus).score_many(PAIRS))
    assert any(result.score for result in results)
    return [(result.score, result.evidence) for result in results]


def answers(index, corpus):
    def lines(phrase, **options):
        return [(line.left, line.right, line.document) for line in index.windows(phrase, corpus=corpus, **options)]

    return {
        "counts": stored(index, corpus),
        "slots": index.count("heavy * metal", corpus=corpus).count,
        "samples": [lines(phrase, limit=150) for phrase in PHRASES[::2]],
        "retrieved": [lines(phrase, like="a toxic guitar") for phrase in PHRASES[::2]],
        "crm": scores(index, corpus, "crm"),
    }


def test_counts_samples_and_scores_equal_a_single_nodes(index, cluster, spread, folder):
    spread.ingest(folder, shards=3, replicas=1)
    shards = cluster.ask("/_cat/shards/literality-*?format=json")
    assert len({row["node"] for row in shards if int(row["docs"] or 0)}) == 3
    assert stored(spread) == scanned(folder)
    assert answers(spread, "default") == answers(index, "single")
    assert scores(spread, "default", "blend") == scores(index, "single", "blend")


def test_with_a_replica_workers_carry_on_when_a_node_is_killed(
    index, cluster, spread, folder, kill_during, monkeypatch
):
    monkeypatch.setattr("indexer.ingesting.ingest.CHECKPOINT_SECONDS", 0)
    spread.ingest_texts(["Red tape that is replaced."], name="first", shards=3, replicas=1)
    cluster.whole()
    kill_during(b"_bulk", 5)
    with ThreadPoolExecutor(2) as workers:
        assert sum(summary.added for summary in workers.map(spread.ingest, [folder] * 2)) == 4
    spread.ingest_texts([], name="first")
    assert cluster.ask("/_cluster/health")["number_of_nodes"] == 2
    assert answers(spread, "default") == answers(index, "single")


def test_a_node_killed_mid_scoring_costs_nothing_with_a_replica_and_is_an_error_without(
    index, cluster, spread, folder, kill_during, monkeypatch
):
    spread.ingest(folder, shards=3, replicas=0)
    spread.ingest(folder, replicas=1)
    spread.ingest(folder, corpus="bare", shards=3, replicas=0)
    cluster.whole()
    kill_during(b"match_phrase", 1)
    assert scores(spread, "default", "crm") == scores(index, "single", "crm")
    assert answers(spread, "default") == answers(index, "single")

    monkeypatch.setattr(search, "FAILOVER_SECONDS", 1)
    name = index.sql("SELECT search_index FROM corpus WHERE name = 'bare'")[0]["search_index"]
    for reading in (
        lambda: spread.count("red tape", corpus="bare"),
        lambda: spread.windows("red tape", corpus="bare"),
        lambda: scores(spread, "bare", "crm"),
        lambda: spread.ingest(folder, corpus="bare"),
        # As for a reader that checked the corpus just before the node died.
        lambda: spread._search.search(name, [{"size": 0}]),
    ):
        with pytest.raises(StoreError, match="Bring the lost nodes back"):
            reading()
    cluster.whole()
    assert stored(spread, "bare") == scanned(folder)
    spread.drop("corpus", "bare")
