"""What a competent user would write without Literality, to be timed beside it on the same server."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from elasticsearch import Elasticsearch, helpers
from xopen import xopen

from indexer.lexical.vectors import Vector

_WORD = re.compile(r"\w+")


def bare_bulk(client: Elasticsearch, index: str, files: Sequence[Path]) -> None:
    """Whole documents, one text field, default settings. No counts, and no way to resume."""

    def actions() -> Iterator[dict[str, Any]]:
        for path in files:
            with xopen(path, encoding="utf-8", threads=0) as lines:
                for line in lines:
                    yield {"_index": index, "text": json.loads(line)["text"]}

    client.indices.create(index=index, mappings={"properties": {"text": {"type": "text"}}})
    helpers.bulk(client, actions())
    client.indices.refresh(index=index)


def count_one(client: Elasticsearch, index: str, phrase: str) -> int:
    """The documents that hold this form. That is less work than counting its occurrences."""
    return int(client.count(index=index, query={"match_phrase": {"text": phrase}})["count"])


class ObviousScript:
    """Wang et al.'s score, a row at a time: exact forms only, and no KB. Its lexicons are in memory."""

    def __init__(
        self,
        client: Elasticsearch,
        index: str,
        synonyms: Mapping[str, Sequence[str]],
        vectors: Mapping[str, Vector],
    ) -> None:
        self.client, self.index, self.synonyms, self.vectors = client, index, synonyms, vectors

    def score(self, phrase: str, scenario: str) -> float | None:
        words = phrase.split()
        perturbations = [
            " ".join([*words[:position], synonym, *words[position + 1 :]])
            for position, word in enumerate(words)
            for synonym in self.synonyms.get(word, ())
        ]
        counts = {text: count_one(self.client, self.index, text) for text in perturbations}
        kept = [text for text in sorted(counts, key=lambda text: -counts[text])[:7] if counts[text]]
        own = self.window_vectors(phrase)
        others = [np.mean(vectors, axis=0) for text in kept if (vectors := self.window_vectors(text))]
        if not own or not others:
            return None
        context = np.mean(own, axis=0)
        rest = [word for word in _WORD.findall(scenario.lower()) if word not in words]
        if (target := self.mean(rest)) is not None:
            best = sorted(own, key=lambda window: -_cosine(window, target))[: max(len(own) >> len(rest), 10)]
            context = 0.9 * context + 0.1 * np.mean(best, axis=0)
        return float(np.mean([_cosine(context, other) for other in others]))

    def window_vectors(self, phrase: str) -> list[Vector]:
        hits = self.client.search(index=self.index, query={"match_phrase": {"text": phrase}}, size=1000)
        wanted = _WORD.findall(phrase)
        windows = []
        for hit in hits["hits"]["hits"]:
            words = _WORD.findall(hit["_source"]["text"].lower())
            for start, word in enumerate(words):
                if word == wanted[0] and words[start : start + len(wanted)] == wanted:
                    end = start + len(wanted)
                    windows.append(self.mean(words[max(0, start - 20) : start] + words[end : end + 20]))
        return [window for window in windows if window is not None]

    def mean(self, words: Sequence[str]) -> Vector | None:
        known = [self.vectors[word] for word in words if word in self.vectors]
        return np.mean(known, axis=0) if known else None


def _cosine(one: Vector, other: Vector) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other)))
