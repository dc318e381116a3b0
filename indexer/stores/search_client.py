"""The official client, made to suit OpenSearch, Unix sockets and the loss of a node."""

import socket
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
from elastic_transport import BaseNode, HttpHeaders, NodeConfig, NodePool, Urllib3HttpNode, client_utils
from elasticsearch import Elasticsearch, TransportError
from elasticsearch.serializer import JsonSerializer
from urllib3 import HTTPConnectionPool, Timeout
from urllib3.connection import HTTPConnection

from indexer import local
from indexer.errors import StoreError
from indexer.settings import Settings, search_nodes, without_secrets

BUSY = 429
PAUSES = (0.1, 0.5, 1, 2, 4, 8, 16, 30)
_TIMEOUT_SECONDS = 600
_CONNECT_SECONDS = 5
# A node that failed is left alone for this long, and for twice as long each time that it fails again.
_REST_SECONDS = 10.0
_CONNECTIONS = 32


class _FastJson(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        return orjson.loads(data)


class _Node(Urllib3HttpNode):
    """The official client insists on Elasticsearch 9. Plain JSON suits Elasticsearch 8 and OpenSearch too."""

    connect_seconds = _TIMEOUT_SECONDS

    def perform_request(self, method: str, target: str, *arguments: Any, **options: Any) -> Any:
        headers = HttpHeaders(options.get("headers"))
        headers["accept"] = "application/json"
        if "content-type" in headers:
            headers["content-type"] = f"application/{'x-nd' * ('ndjson' in headers['content-type'])}json"
        options["headers"] = headers
        options["request_timeout"] = Timeout(connect=self.connect_seconds, read=_TIMEOUT_SECONDS)
        # A request that was refused as one too many did nothing, so it can go again.
        for pause in (0, *PAUSES):
            time.sleep(pause)
            response = super().perform_request(method, target, *arguments, **options)
            if response.meta.status != BUSY:
                break
        response.meta.headers["x-elastic-product"] = "Elasticsearch"
        return response


class _ClusterNode(_Node):
    """A machine that vanishes closes no connection, so the system is asked to find out."""

    connect_seconds = _CONNECT_SECONDS

    def __init__(self, config: NodeConfig) -> None:
        super().__init__(config)
        probes = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
        assert self.pool is not None
        self.pool.conn_kw["socket_options"] = [
            *HTTPConnection.default_socket_options,
            (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
            *((socket.IPPROTO_TCP, getattr(socket, name), n) for name, n in probes.items() if hasattr(socket, name)),
        ]


class _Nodes(NodePool):
    """The library's pool walks its live nodes while another thread may be taking one out."""

    _changing = threading.RLock()

    def get(self) -> BaseNode:
        with self._changing:
            return super().get()

    def mark_dead(self, node: BaseNode, _now: float | None = None) -> None:
        with self._changing:
            super().mark_dead(node, _now)

    def mark_live(self, node: BaseNode) -> None:
        with self._changing:
            super().mark_live(node)


def _node_on(path: Path) -> type[_Node]:
    class SocketConnection(HTTPConnection):
        def connect(self) -> None:
            self.sock = socket.socket(socket.AF_UNIX)
            self.sock.connect(str(path))

    class SocketPool(HTTPConnectionPool):
        ConnectionCls = SocketConnection

    class SocketNode(_Node):
        def __init__(self, config: NodeConfig) -> None:
            super().__init__(config)
            self.pool = SocketPool(config.host, timeout=_TIMEOUT_SECONDS, maxsize=_CONNECTIONS)

    return SocketNode


def open_client(settings: Settings) -> Elasticsearch:
    # A write whose answer was lost may have succeeded, so with one node the client never repeats a request.
    options: dict[str, Any] = {"node_class": _Node, "max_retries": 0}
    if settings.elasticsearch_url is None:
        address = local.search(settings.home)
        urls = [f"http://127.0.0.1:{address.port or 9200}"]
        if address.socket:
            options["node_class"] = _node_on(address.socket)
    else:
        nodes = search_nodes(settings.elasticsearch_url)
        parts, urls = urlsplit(nodes[0]), [without_secrets(node) for node in nodes]
        if len(urls) > 1:
            options |= {
                "node_class": _ClusterNode,
                "node_pool_class": _Nodes,
                "max_retries": len(urls) - 1,
                "retry_on_timeout": True,
                "retry_on_status": (502, 504),
                "dead_node_backoff_factor": _REST_SECONDS,
                "max_dead_node_backoff": 30 * _REST_SECONDS,
            }
        if settings.elasticsearch_api_key:
            options["api_key"] = settings.elasticsearch_api_key
        elif parts.username:
            options["basic_auth"] = (unquote(parts.username), unquote(parts.password or ""))
        if settings.elasticsearch_ca_certs and parts.scheme == "https":
            options["ca_certs"] = settings.elasticsearch_ca_certs
    try:
        return Elasticsearch(
            [client_utils.url_to_node_config(url, use_default_ports_for_scheme=True) for url in urls],
            serializer=_FastJson(),
            request_timeout=_TIMEOUT_SECONDS,
            connections_per_node=_CONNECTIONS,
            **options,
        )
    except (ValueError, OSError, TransportError) as error:
        raise StoreError(
            f"Cannot use {','.join(urls)}: {error}. "
            "Check LITERALITY_ELASTICSEARCH_URL and LITERALITY_ELASTICSEARCH_CA_CERTS."
        ) from None
