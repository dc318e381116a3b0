"""The tables, as the migrations leave them. A test proves that the two agree.

Tables of millions of rows have no foreign keys, which would cost more than the load itself.
"""

from indexer.stores.schema import corpora, derived, lexical, results
from indexer.stores.schema.columns import metadata

__all__ = ["corpora", "derived", "lexical", "metadata", "results"]
