"""Narrowing a corpus to the documents whose fields meet some conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

from indexer.corpus.corpora import Corpus
from indexer.stores.postgres import Connection
from indexer.stores.search import Json

Where = str | Sequence[str] | Mapping[str, Any]


def documents_filter(db: Connection, corpus: Corpus, where: Where) -> Json:
    """Matches the passages and seams of the documents that meet every condition."""
    raise NotImplementedError
