"""What we ask of the search server, limited to what Elasticsearch and OpenSearch share."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import Any, TypeVar

import orjson
from elasticsearch import ApiError, Elasticsearch, TransportError

from indexer.errors import StoreError
from indexer.settings import Settings, search_nodes, without_secrets
from indexer.stores import search_client
from indexer.stores.search_client import BUSY, open_client

Json = dict[str, Any]
Answer = TypeVar("Answer")

# How long a cluster gets, from a request's first failure, to elect a master and promote its replicas.
FAILOVER_SECONDS = 60.0
_SCROLL_PAGE = 2_000
_REPAIRS = {
    401: "Check the login in LITERALITY_ELASTICSEARCH_URL, or LITERALITY_ELASTICSEARCH_API_KEY.",
    403: "This login needs more rights on the indexes named literality-*.",
    BUSY: "It is overloaded, or its disk is nearly full. Put that right, then run the command again.",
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


class SearchServer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Elasticsearch | None = None
        self._opening = threading.Lock()
        self._replicated: dict[str, bool] = {}

    @contextmanager
    def client(self) -> Iterator[Elasticsearch]:
        """The client, with its failures put in words."""
        with self._opening:
            self._client = client = self._client or open_client(self._settings)
        try:
            yield client
        except ApiError as error:
            raise _refusal(error.meta.status, error.body) from None
        except TransportError as error:
            if not (where := without_secrets(self._settings.elasticsearch_url or "")):
                self._client = None  # opening it again restarts a local server
            silence = f"The search server {where or 'here'} did not answer: {error.message}."
            if "CERTIFICATE_VERIFY_FAILED" in error.message:
                repair = "Name its certificate authority's file in LITERALITY_ELASTICSEARCH_CA_CERTS."
                raise StoreError(f"{silence} {repair}") from None
            raise _OutageError(f"{silence} {_ANY_REPAIR}") from None

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def create_index(self, index: str, settings: Json, mappings: Json) -> None:
        with self.client() as client:
            try:
                client.indices.create(index=index, settings=settings, mappings=mappings)
            except ApiError as error:
                if error.error != "resource_already_exists_exception":  # by a request whose answer was lost
                    raise

    def change_settings(self, index: str, settings: Json) -> None:
        with self.client() as client:
            client.indices.put_settings(index=index, settings=settings)
        self._replicated.pop(index, None)

    def data_nodes(self) -> int | None:
        """None if this login may not ask."""
        with suppress(StoreError), self.client() as client:
            return int(client.cluster.health()["number_of_data_nodes"])
        return None

    def refresh(self, index: str) -> None:
        """Most of the work of a flush, which makes nothing durable."""
        with self.client() as client:
            client.indices.refresh(index=index)

    def flush(self, index: str) -> None:
        """Make all that was written visible and durable."""
        for step in ("refresh", "flush"):
            self._on_every_shard(index, step)

    def delete_matching(self, index: str, query: Json) -> None:
        def delete() -> None:
            self._on_every_shard(index, "refresh")
            with self.client() as client:
                # A conflict is a retry meeting its own first attempt.
                answer = client.options(ignore_status=409).delete_by_query(index=index, query=query, scroll_size=10_000)
            if answer["failures"] or answer["timed_out"]:
                raise _OutageError("The search server could not delete replaced text. Run the same command again.")

        self._patiently(index, delete)
        self.flush(index)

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
        """Add these JSON documents, each exactly once.

        Ids of ours make a write safe to repeat, and slower. So they are used only where another node can take over.
        """
        repeatable = self._fails_over(index)
        if repeatable:
            batch = secrets.token_urlsafe(9).encode()
            items = [b'{"index":{"_id":"%b%08x"}}\n%b' % (batch, *each) for each in enumerate(documents)]
        else:
            items = [b'{"index":{}}\n' + document for document in documents]

        def send(client: Elasticsearch, pending: Sequence[bytes]) -> list[Json]:
            body: Any = b"\n".join([*pending, b""])
            answer = client.bulk(index=index, operations=body, filter_path="items.*.status,items.*.error")
            return [item["index"] for item in answer["items"]]

        if repeatable:
            self._patiently(index, lambda: self._each_answered(items, send))
        else:
            self._each_answered(items, send)

    def search(self, index: str, searches: Sequence[Json], *, cached: bool = False) -> list[Json]:
        """The answers to these searches, in order, each from every shard."""
        header = orjson.dumps({"allow_partial_search_results": False, "request_cache": cached}) + b"\n"

        def send(client: Elasticsearch, pending: Sequence[Json]) -> list[Json]:
            body: Any = b"".join(header + orjson.dumps(search) + b"\n" for search in pending)
            # With a filter_path, the server would parse each passage instead of copying it.
            answer = client.msearch(index=index, searches=body)
            return list(answer["responses"])

        def whole_answers() -> list[Json]:
            answers = self._each_answered(searches, send)
            if any(_is_partial(answer["_shards"]) for answer in answers):
                raise _OutageError(f"Some shards of {index} did not answer. {_ANY_REPAIR}")
            return answers

        return self._patiently(index, whole_answers)

    def _on_every_shard(self, index: str, step: str) -> None:
        def attempt() -> None:
            with self.client() as client:
                if getattr(client.indices, step)(index=index)["_shards"]["failed"]:
                    raise _OutageError("A shard of the search server failed. Put it right, then run the command again.")

        self._patiently(index, attempt)

    def _fails_over(self, index: str) -> bool:
        """Whether the URL names several nodes or, as it may name a load balancer, the index has replicas."""
        if not (url := self._settings.elasticsearch_url):
            return False
        if len(search_nodes(url)) > 1:
            return True
        if index not in self._replicated:
            with suppress(StoreError), self.client() as client:
                answer = client.options(ignore_status=403).indices.get_settings(index=index)
                # A login that may only search cannot ask, and loses nothing by trying again.
                forbidden = answer.meta.status == 403
                self._replicated[index] = forbidden or int(answer[index]["settings"]["index"]["number_of_replicas"]) > 0
        return self._replicated.get(index, False)

    def _patiently(self, index: str, attempt: Callable[[], Answer]) -> Answer:
        """Try again while a cluster gets over the loss of a node."""
        fails_over = self._fails_over(index)  # asked now, since in an outage there may be no answer
        deadline, pauses = None, chain((0.1, 0.5, 1), repeat(2))
        while True:
            try:
                return attempt()
            except _OutageError as error:
                if not fails_over:
                    raise
                deadline = deadline or time.monotonic() + FAILOVER_SECONDS
                if time.monotonic() > deadline:
                    # Not an UnreadableIndexError, whose repair is to drop the corpus.
                    raise StoreError(
                        "Part of the corpus is on no search node that answers, or the cluster has no master. Bring the "
                        f"lost nodes back; with --replicas, one can be spared. The last failure: {error}"
                    ) from None
            time.sleep(next(pauses))

    def _each_answered(
        self, items: Sequence[Any], send: Callable[[Elasticsearch, Sequence[Any]], list[Json]]
    ) -> list[Json]:
        """A request of many items succeeds even if they fail. Those refused as too many go again."""
        answers: list[Json] = [{"status": BUSY}] * len(items)
        pending = list(range(len(items)))
        pauses = iter(search_client.PAUSES)
        while pending:
            with self.client() as client:
                for number, answer in zip(pending, send(client, [items[number] for number in pending]), strict=True):
                    answers[number] = answer
            pending = [number for number in pending if answers[number]["status"] >= 300]
            for number in pending:
                if answers[number]["status"] != BUSY:
                    raise _refusal(answers[number]["status"], answers[number])
            if pending:
                if (pause := next(pauses, None)) is None:
                    raise _refusal(BUSY, answers[pending[0]])
                time.sleep(pause)
        return answers


class UnreadableIndexError(StoreError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The search server cannot use a corpus: {fault}. {_ANY_REPAIR}")
        self.fault = fault


class _OutageError(StoreError):
    """A failure that the loss of a node can cause."""


class _NoShardError(UnreadableIndexError, _OutageError):
    pass


def _is_partial(shards: Json) -> bool:
    return bool(shards["failed"] or shards["successful"] < shards["total"])


def _refusal(status: int, body: Any) -> StoreError:
    error = body.get("error", body) if isinstance(body, dict) else body
    cause = (error.get("root_cause") or [error])[0] if isinstance(error, dict) else {"reason": error}
    if fault := _INDEX_FAULTS.get(cause.get("type", "")):
        return UnreadableIndexError(fault.format(index=cause.get("index")))
    if isinstance(error, dict) and (status, error.get("type")) == _NO_SHARD:
        return _NoShardError("its index is damaged, unless a node is down or still starting")
    reason = str(cause.get("reason") or "no reason given")[:300]
    blocked = cause.get("type") == "cluster_block_exception" and status in (403, BUSY)
    repair = _UNBLOCK if blocked else _REPAIRS.get(status, _ANY_REPAIR)
    outage = status >= 500 or cause.get("type") == "search_context_missing_exception"
    return (_OutageError if outage else StoreError)(f"The search server refused ({status}): {reason}. {repair}")
