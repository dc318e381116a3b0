"""The search server's client, limited to what Elasticsearch and OpenSearch share."""

import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
from elastic_transport import HttpHeaders, NodeConfig, Urllib3HttpNode, client_utils
from elasticsearch import ApiError, Elasticsearch, TransportError
from elasticsearch.serializer import JsonSerializer
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

from indexer import local
from indexer.errors import StoreError
from indexer.settings import Settings, without_secrets

Json = dict[str, Any]

_TIMEOUT_SECONDS = 600
_SCROLL_PAGE = 2_000
_CONNECTIONS = 32
_BUSY = 429
_PAUSES = (0.1, 0.5, 1, 2, 4, 8, 16, 30)
_REPAIRS = {
    401: "Check the login in LITERALITY_ELASTICSEARCH_URL, or LITERALITY_ELASTICSEARCH_API_KEY.",
    403: "This login needs more rights on the indexes named literality-*.",
    _BUSY: "It is overloaded, or its disk is nearly full. Put that right, then run the command again.",
}
_ANY_REPAIR = "See `literality status`, then run the command again."
_UNBLOCK = (
    "Writes to it are blocked. Free some of its disk, or lift the block that was set (the index setting "
    "index.blocks.*, or the cluster's), then run the command again."
)
# What is wrong with an index, by the type of the server's error.
_INDEX_FAULTS = {
    "index_not_found_exception": "its index is missing",
    "index_closed_exception": "its index is closed (POST /{index}/_open on the server opens it, and loses nothing)",
}
_NO_SHARD = (503, "search_phase_execution_exception")


class _FastJson(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        return orjson.loads(data)


class _Node(Urllib3HttpNode):
    """The official client insists on Elasticsearch 9. Plain JSON suits Elasticsearch 8 and OpenSearch too."""

    def perform_request(self, method: str, target: str, *arguments: Any, **options: Any) -> Any:
        headers = HttpHeaders(options.get("headers"))
        headers["accept"] = "application/json"
        if "content-type" in headers:
            headers["content-type"] = f"application/{'x-nd' * ('ndjson' in headers['content-type'])}json"
        options["headers"] = headers
        # A request that was refused as one too many did nothing, so it can go again.
        for pause in (0, *_PAUSES):
            time.sleep(pause)
            response = super().perform_request(method, target, *arguments, **options)
            if response.meta.status != _BUSY:
                break
        response.meta.headers["x-elastic-product"] = "Elasticsearch"
        return response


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
    options: Json = {"node_class": _Node}
    if settings.elasticsearch_url is None:
        address = local.search(settings.home)
        url = f"http://127.0.0.1:{address.port or 9200}"
        if address.socket:
            options["node_class"] = _node_on(address.socket)
    else:
        parts = urlsplit(settings.elasticsearch_url)
        url = without_secrets(settings.elasticsearch_url)
        if settings.elasticsearch_api_key:
            options["api_key"] = settings.elasticsearch_api_key
        elif parts.username:
            options["basic_auth"] = (unquote(parts.username), unquote(parts.password or ""))
        if settings.elasticsearch_ca_certs and parts.scheme == "https":
            options["ca_certs"] = settings.elasticsearch_ca_certs
    try:
        # A write whose answer was lost may have succeeded, so the client must never repeat one itself.
        return Elasticsearch(
            [client_utils.url_to_node_config(url, use_default_ports_for_scheme=True)],
            serializer=_FastJson(),
            request_timeout=_TIMEOUT_SECONDS,
            connections_per_node=_CONNECTIONS,
            max_retries=0,
            **options,
        )
    except (ValueError, OSError, TransportError) as error:
        raise StoreError(
            f"Cannot use {url}: {error}. Check LITERALITY_ELASTICSEARCH_URL and LITERALITY_ELASTICSEARCH_CA_CERTS."
        ) from None


class SearchServer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Elasticsearch | None = None

    @contextmanager
    def client(self) -> Iterator[Elasticsearch]:
        """The client, with its failures put in words."""
        self._client = client = self._client or open_client(self._settings)
        try:
            yield client
        except ApiError as error:
            raise _refusal(error.meta.status, error.body) from None
        except TransportError as error:
            self._client = None  # opening it again restarts a local server
            where = without_secrets(self._settings.elasticsearch_url or "")
            repair = _ANY_REPAIR
            if "CERTIFICATE_VERIFY_FAILED" in error.message:
                repair = "Name its certificate authority's file in LITERALITY_ELASTICSEARCH_CA_CERTS."
            raise StoreError(f"The search server {where or 'here'} did not answer: {error.message}. {repair}") from None

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def flush(self, index: str) -> None:
        """Make all that was written visible and durable."""
        with self.client() as client:
            for step in (client.indices.refresh, client.indices.flush):
                if step(index=index)["_shards"]["failed"]:
                    raise StoreError("A shard of the search server failed. Put it right, then run the command again.")

    def delete_index(self, index: str) -> None:
        with self.client() as client:
            client.indices.delete(index=index, ignore_unavailable=True)

    def every_document(self, index: str, query: Json) -> Iterator[Json]:
        """All that match, in no order. A shard that fails makes them fewer, so the caller counts them."""
        from elasticsearch.helpers import scan

        with self.client() as client:
            for hit in scan(client, {"query": query}, index=index, size=_SCROLL_PAGE, raise_on_error=False):
                yield hit["_source"]

    def bulk(self, index: str, documents: Sequence[bytes]) -> None:
        """Add these JSON documents, each exactly once."""

        def send(client: Elasticsearch, pending: Sequence[bytes]) -> list[Json]:
            body: Any = b'{"index":{}}\n' + b'\n{"index":{}}\n'.join(pending) + b"\n"
            answer = client.bulk(index=index, operations=body, filter_path="items.*.status,items.*.error")
            return [item["index"] for item in answer["items"]]

        self._each_answered(documents, send)

    def search(self, index: str, searches: Sequence[Json], *, cached: bool = False) -> list[Json]:
        """The answers to these searches, in order, each from every shard."""
        header = orjson.dumps({"allow_partial_search_results": False, "request_cache": cached}) + b"\n"

        def send(client: Elasticsearch, pending: Sequence[Json]) -> list[Json]:
            body: Any = b"".join(header + orjson.dumps(search) + b"\n" for search in pending)
            # With a filter_path, the server would parse each passage instead of copying it.
            answer = client.msearch(index=index, searches=body)
            return list(answer["responses"])

        answers = self._each_answered(searches, send)
        if any(answer["_shards"]["successful"] < answer["_shards"]["total"] for answer in answers):
            raise StoreError(f"Some shards of {index} did not answer. {_ANY_REPAIR}")
        return answers

    def _each_answered(
        self, items: Sequence[Any], send: Callable[[Elasticsearch, Sequence[Any]], list[Json]]
    ) -> list[Json]:
        """A request of many items succeeds even if they fail. Those refused as too many go again."""
        answers: list[Json] = [{"status": _BUSY}] * len(items)
        pending = list(range(len(items)))
        pauses = iter(_PAUSES)
        while pending:
            with self.client() as client:
                for number, answer in zip(pending, send(client, [items[number] for number in pending]), strict=True):
                    answers[number] = answer
            pending = [number for number in pending if answers[number]["status"] >= 300]
            for number in pending:
                if answers[number]["status"] != _BUSY:
                    raise _refusal(answers[number]["status"], answers[number])
            if pending:
                if (pause := next(pauses, None)) is None:
                    raise _refusal(_BUSY, answers[pending[0]])
                time.sleep(pause)
        return answers


class UnreadableIndexError(StoreError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The search server cannot use a corpus: {fault}. {_ANY_REPAIR}")
        self.fault = fault


def _refusal(status: int, body: Any) -> StoreError:
    error = body.get("error", body) if isinstance(body, dict) else body
    cause = (error.get("root_cause") or [error])[0] if isinstance(error, dict) else {"reason": error}
    if fault := _INDEX_FAULTS.get(cause.get("type", "")):
        return UnreadableIndexError(fault.format(index=cause.get("index")))
    if isinstance(error, dict) and (status, error.get("type")) == _NO_SHARD:
        return UnreadableIndexError("its index is damaged, unless the server is still starting")
    reason = str(cause.get("reason") or "no reason given")[:300]
    blocked = cause.get("type") == "cluster_block_exception" and status in (403, _BUSY)
    repair = _UNBLOCK if blocked else _REPAIRS.get(status, _ANY_REPAIR)
    return StoreError(f"The search server refused ({status}): {reason}. {repair}")
