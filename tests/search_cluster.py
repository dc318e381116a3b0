"""Three OpenSearch nodes on loopback, run from a home's own install."""

import shutil
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from elasticsearch import ApiError, TransportError

from indexer.local.account import clean_environment, make_passable, make_private
from indexer.local.opensearch_command import opensearch_command
from indexer.local.sandbox import confined
from indexer.local.search_server import OPENSEARCH
from indexer.local.server import Server
from indexer.local.sockets import free_port
from indexer.stores.search_client import open_client
from literality import Index


@dataclass(frozen=True)
class Node(Server):
    installed: Path
    http: int
    transport: int

    @property
    def programs(self):
        return self.installed


class Cluster:
    def __init__(self, home, folder):
        ports, programs = set(), Server(OPENSEARCH, home).programs
        while len(ports) < 6:
            ports.add(free_port())
        nodes = [Node(OPENSEARCH, folder / name, programs, ports.pop(), ports.pop()) for name in "abc"]
        self._nodes, self._running = {node.tag: node for node in nodes}, {}
        self.url = "http://" + ",".join(f"127.0.0.1:{node.http}" for node in nodes)

    def ask(self, path):
        with open_client(Index(elasticsearch_url=self.url).settings) as client:
            return client.perform_request("GET", path).body

    def whole(self):
        """Start the nodes that are down, and wait until every shard has all its copies."""
        for name in self._nodes.keys() - self._running.keys():
            self._start(self._nodes[name])
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            for name, process in self._running.items():
                assert process.poll() is None, self._nodes[name].log.read_text()[-3000:]
            with suppress(ApiError, TransportError):
                self.ask("/_cluster/health?wait_for_nodes=3&wait_for_status=green&wait_for_no_relocating_shards=true")
                return
            time.sleep(1)
        raise TimeoutError("The cluster did not form.")

    def master(self):
        return self.ask("/_cat/cluster_manager?format=json")[0]["node"]

    def primaries(self, index):
        """The nodes that hold them."""
        return [row["node"] for row in self.ask(f"/_cat/shards/{index}?format=json") if row["prirep"] == "p"]

    def kill(self, name):
        """With SIGKILL."""
        with self._running.pop(name) as process:
            if process.poll() is None:
                for each in [*process.children(recursive=True), process]:
                    each.kill()

    def close(self):
        for name in list(self._running):
            self.kill(name)

    def _start(self, node):
        make_passable(node.folder)
        make_private(node.state)
        java, *alone = opensearch_command(node, node.http, exposed=True)
        seeds = ",".join(f"127.0.0.1:{each.transport}" for each in self._nodes.values())
        command = [
            java,
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",  # the nodes are too short-lived to repay the optimising compiler
            *(word for word in alone if not word.startswith(("-Xms", "-Xmx", "-Ediscovery.type", "-Etransport.port"))),
            f"-Etransport.port={node.transport}",
            f"-Ediscovery.seed_hosts={seeds}",
            f"-Ecluster.initial_cluster_manager_nodes={','.join(self._nodes)}",
        ]
        with node.log.open("a") as log:
            self._running[node.tag] = psutil.Popen(
                confined(node, command), env=clean_environment(), stdout=log, stderr=log, cwd=node.state
            )


@contextmanager
def running_cluster(home):
    folder = home / f"cluster-{uuid.uuid4().hex[:8]}"
    cluster = Cluster(home, folder)
    try:
        yield cluster
    finally:
        cluster.close()
        shutil.rmtree(folder, ignore_errors=True)
