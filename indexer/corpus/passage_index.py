"""A corpus's index on the search server: its mapping, and the searches that it answers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from indexer.stores.search import Json
from indexer.text.codes import TERM, term_of
from indexer.text.pair_keys import UNKEYED, signs_of
from indexer.text.passages import SEAM, Passage
from indexer.text.phrases import ANY, MAX_GAP, Pattern

# Each corpus records this. Raise it whenever an older index could not answer the searches below.
MAPPING_VERSION = 3

SETTINGS: Json = {
    # Nothing counts until the ledger commits it, which follows a flush, a refresh and a count.
    # This one is for merges that end after an ingest, whose old segments would otherwise stay in use, and on disk.
    "refresh_interval": "2m",
    "translog": {"durability": "async", "flush_threshold_size": "2gb"},
    # Few searches are ever repeated, and the filter that all share is faster as it is than as a cached set.
    "queries": {"cache": {"enabled": False}},
    "auto_expand_replicas": "0-1",
    # A phrase query scores the sum of this over the n of its terms that the shard holds, which is
    # n * (1 + 256 * occurrences). _OCCURRENCES takes that apart again.
    "similarity": {"occurrences": {"type": "scripted", "script": {"source": "return 1 + 256 * doc.freq;"}}},
    "analysis": {
        "tokenizer": {
            "terms": {"type": "simple_pattern", "pattern": TERM},
            "characters": {"type": "ngram", "min_gram": 1, "max_gram": 1},
            "positions": {"type": "whitespace", "max_token_length": 4096},
        },
        "filter": {
            "slots": {"type": "stop", "stopwords": [ANY]},
            "forms": {"type": "pattern_capture", "patterns": ["([^|]+)"], "preserve_original": False},
        },
        "analyzer": {
            "coded_words": {"tokenizer": "terms"},
            "keys": {"tokenizer": "characters"},
            # Reads a pattern written as "make|made|makes * decision|decisions", with each word's term in its place.
            "pattern_of_forms": {"tokenizer": "positions", "filter": ["slots", "forms"]},
        },
    },
}

MAPPINGS: Json = {
    "dynamic": False,
    "properties": {
        "part": {"type": "long"},
        "document": {"type": "long"},
        "sample": {"type": "long"},
        "place": {"type": "long", "index": False},
        "length": {"type": "short", "index": False},
        "pairs": {"type": "text", "analyzer": "keys", "index_options": "docs", "norms": False},
        "coded": {
            "type": "text",
            "analyzer": "coded_words",
            "search_analyzer": "pattern_of_forms",
            "search_quote_analyzer": "pattern_of_forms",
            "similarity": "occurrences",
            "norms": False,
            "position_increment_gap": MAX_GAP + 1,
        },
    },
}

_OCCURRENCES = (
    f"long s = _score.longValue(); long n = (s >> 8) / (s & 255); return doc['sample'].value == {SEAM} ? -n : n;"
)
_NO_SEAMS = {"range": {"sample": {"gt": SEAM}}}
_ORDER = ("sample", "place", "part")
_LAST = 2**62
_SHORTEST_RANGE = 16
# A query may have 1,024 clauses.
_MOST_RANGES = 200
_MOST_SIGNS = 64
# After every seam and before every passage, which spares each search a filter.
FIRST_PAGE = (0, -1, 0)
NEWEST_PART: Json = {"size": 0, "track_total_hits": False, "aggs": {"newest": {"max": {"field": "part"}}}}


def page_after(passage: Passage, *, skip_copies: bool) -> tuple[int, int, int]:
    return passage["sample"], _LAST if skip_copies else passage["place"], passage["part"]


def parts_filter(last: int, others: Iterable[int]) -> Json:
    """Match the passages of the ledger's parts up to the last wanted one, except these others.

    Parts are numbered in order, so the filter stays short however many files a corpus has.
    """
    hidden = [part for part in others if part < last]
    up_to_last = {"range": {"part": {"lte": last}}}
    if not hidden:
        return up_to_last
    return {"bool": {"filter": up_to_last, "must_not": in_parts(hidden)}}


def in_parts(parts: Sequence[int]) -> Json:
    """An ingest of small files leaves long runs of numbers, each of which is asked for as one range."""
    runs = [[part for _, part in run] for _, run in groupby(enumerate(sorted(parts)), lambda each: each[1] - each[0])]
    runs.sort(key=len, reverse=True)
    long = sum(len(run) >= _SHORTEST_RANGE for run in runs[:_MOST_RANGES])
    ranges = [{"range": {"part": {"gte": run[0], "lte": run[-1]}}} for run in runs[:long]]
    rest = [part for run in runs[long:] for part in run]
    most = 50_000  # both servers refuse a list of more than 65,536 terms
    lists = [{"terms": {"part": rest[at : at + most]}} for at in range(0, len(rest), most)]
    return {"bool": {"should": [*ranges, *lists]}}


def narrowed(parts: Json, patterns: Sequence[Pattern]) -> Json:
    """The same filter, less passages whose keys show that they hold none of the patterns."""
    signs = [found for pattern in patterns if (found := signs_of(pattern))]
    keys, words = {key for each in signs for key in each.keys}, {word for each in signs for word in each.words}
    if len(signs) < len(patterns) or len(keys) + len(words) > _MOST_SIGNS:
        return parts
    terms = [*({"pairs": key} for key in (UNKEYED, *keys)), *({"coded": term_of(word)} for word in words)]
    return {"bool": {"filter": [parts, {"bool": {"should": [{"term": term} for term in terms]}}]}}


def census(parts: Json) -> Json:
    return {"size": 0, "track_total_hits": True, "query": parts, "aggs": {"checksum": {"sum": {"field": "part"}}}}


def word_total(parts: Json) -> Json:
    return {"size": 0, "track_total_hits": False, "query": parts, "aggs": {"words": {"sum": {"field": "length"}}}}


def occurrence_count(pattern: Pattern, parts: Json) -> Json:
    return {
        "size": 0,
        "track_total_hits": False,
        "query": {"bool": {"must": _matching(pattern), "filter": parts}},
        "aggs": {"occurrences": {"sum": {"script": _OCCURRENCES}}},
    }


def sample_page(patterns: Sequence[Pattern], parts: Json, size: int, after: Sequence[int]) -> Json:
    """Passages in the order of their hashes, which has nothing to do with where or when they were stored."""
    return {
        "size": size,
        "track_total_hits": False,
        "query": {"bool": {"filter": [_matching_any(patterns), parts]}},
        "sort": _ORDER,
        "search_after": after,
    }


def counted_first_page(pattern: Pattern, parts: Json, size: int) -> Json:
    """The count comes almost free, since the server's work is in finding the passages."""
    both = sample_page([pattern], parts, size, FIRST_PAGE) | occurrence_count(pattern, parts)
    # Unless it must count hits, the server works out which passages the sort could skip, and then skips none.
    return both | {"size": size, "track_total_hits": True}


def text_page(parts: Json, size: int, after: Sequence[int], last_part: int, *, as_written: bool = False) -> Json:
    """Passages' words in the order of their files, which is about the order in which they lie on disk."""
    return {
        "size": size,
        "track_total_hits": False,
        "_source": as_written or ["part", "place", "coded", "words"],
        "query": {"bool": {"filter": [{"range": {"part": {"gte": after[0], "lte": last_part}}}, parts, _NO_SEAMS]}},
        "sort": ["part", "place"],
        "search_after": after,
    }


def most_like(patterns: Sequence[Pattern], parts: Json, size: int, weights: Mapping[str, float]) -> Json:
    """The passages that hold the weightiest of these words. The weights are ours, so alike on every shard."""
    words = [
        # Whole numbers add up to the same in any order.
        {"constant_score": {"filter": {"term": {"coded": term_of(word)}}, "boost": 1 + round(10 * weight)}}
        for word, weight in weights.items()
    ]
    return {
        "size": size,
        "track_total_hits": False,
        "query": {
            "bool": {
                "filter": [_matching_any(patterns), parts, _NO_SEAMS],
                "should": words,
                "minimum_should_match": 1,
            }
        },
        "sort": ["_score", *_ORDER],
    }


def _matching(pattern: Pattern) -> Json:
    positions = ["|".join(map(term_of, sorted(forms))) if forms else ANY for forms in pattern]
    return {"match_phrase": {"coded": " ".join(positions)}}


def _matching_any(patterns: Sequence[Pattern]) -> Json:
    return {"bool": {"should": [_matching(pattern) for pattern in patterns]}}
