"""What the sections share: the stores, the inputs, and the timing of one job in both ways."""

import json
import random
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from baselines import bare_bulk
from elasticsearch import Elasticsearch
from xopen import xopen

from indexer import local
from indexer.formats.phrase_file import read_phrase_file
from indexer.index import Kind
from indexer.stores.postgres import Connection, connect, use_our_schema
from indexer.stores.search_client import open_client
from literality import Index
from timing import measuring
from timing.measuring import Call, Measure
from timing.printing import Size, Targets, cells, row

LARGE, SMALL = "speed-large", "speed-small"
KB, RUN, BARE_INDEX = "speed-senses", "speed", "speed-bare-bulk"
PHRASES = {
    "very frequent": "united states",
    "ordinary": "heavy metal",
    "absent": "purple velocity",
    "six words": "at the end of the day",
}
SCENARIO = "The report on pollution in the river came out last week."
_SMALL_WORDS = 1_000_000

Pair = tuple[str, str | None]
Item = TypeVar("Item")


class Bench:
    def __init__(self, index: Index, data: Path, scratch: Path, every: int, scale: float) -> None:
        self.index, self.data, self.scratch, self.every, self._scale = index, data, scratch, every, scale
        self.targets = Targets(index.settings.home / "speed.json")
        self.failures: list[str] = []

    # Timing

    @contextmanager
    def going_on(self, name: str) -> Iterator[None]:
        """Note a failure, since the rest of a long run is still worth having."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failures.append(name)

    def job(
        self,
        name: str,
        size: Size | str,
        arguments: Sequence[object] = (),
        call: Call | None = None,
        *,
        before: Callable[[], object] = lambda: None,
        after: Call | None = None,
    ) -> tuple[Measure | None, Measure | None]:
        """Print a row for a command and the call that does the same. `before` sets the stores up for each."""

        def attempt(measure: Callable[[], Measure]) -> Measure | None:
            before()
            with self.going_on(f"{name} ({size})"):
                return measure()
            return None

        by_command = attempt(lambda: measuring.command(*arguments)) if arguments else None
        by_call = attempt(lambda: measuring.python(call, after)) if call else None
        row(name, size, *cells(by_command, size), *cells(by_call, size))
        return by_command, by_call

    # The inputs

    def scaled(self, number: int) -> int:
        return max(round(number * self._scale), 2)

    def some(self, items: Sequence[Item], number: int | None = None) -> list[Item]:
        """The same ones each time, in their order."""
        wanted = min(self.scaled(number or len(items)), len(items))
        return [items[at] for at in sorted(random.Random(0).sample(range(len(items)), wanted))]

    def pairs(self, ratings: str) -> list[Pair]:
        return [(each.phrase, each.scenario) for each in read_phrase_file(self.data / f"ratings/{ratings}.tsv").rows]

    def pairs_file(self, pairs: Sequence[Pair]) -> Path:
        return self.file("pairs.jsonl", [json.dumps({"phrase": a, "scenario": b}) for a, b in pairs])

    def ratings_file(self, ratings: str, number: int | None = None) -> tuple[Path, Size]:
        header, *lines = (self.data / f"ratings/{ratings}.tsv").read_text("utf-8").rstrip("\n").split("\n")
        lines = self.some(lines, number)
        return self.file(f"{ratings}.tsv", [header, *lines]), Size(len(lines), "rows")

    def file(self, name: str, lines: Sequence[str]) -> Path:
        (path := self.scratch / name).write_text("\n".join(lines) + "\n", "utf-8")
        return path

    def documents(self, words: int) -> list[str]:
        """The first texts of the corpus's last file, up to about so many words."""
        texts, left = [], self.scaled(words)
        with xopen(self.files(LARGE)[-1], encoding="utf-8", threads=0) as lines:
            for line in lines:
                texts.append(json.loads(line)["text"])
                if (left := left - len(texts[-1].split())) <= 0:
                    break
        return texts

    def files(self, corpus: str) -> list[Path]:
        if corpus == LARGE:
            return sorted((self.data / "corpus").glob("*.jsonl*"))
        return [self.file("small.jsonl", [json.dumps({"text": text}) for text in self.documents(_SMALL_WORDS)])]

    # The stores

    @cached_property
    def client(self) -> Elasticsearch:
        return open_client(self.index.settings)

    @contextmanager
    def db(self) -> Iterator[Connection]:
        self.index.list("corpus")  # which starts and migrates the stores
        with connect(self.index.settings.postgres_url or local.postgres(self.index.settings.home)) as db:
            use_our_schema(db)
            yield db

    def words(self, corpus: str) -> int:
        return sum(each["words"] for each in self.index.list("corpus") if each["corpus"] == corpus)

    def need(self, *corpora: str) -> None:
        """These corpora, and the KB."""
        for corpus in corpora:
            if not self.words(corpus):
                self.index.ingest(self.files(corpus), corpus=corpus)
        self.index.count("red tape", corpus=corpora[0])  # which loads WordNet
        self.index.load_kb(self.data / "kb/wang2019-senses.jsonl", name=KB)
        self.settle()

    def need_bare_index(self) -> None:
        if not self.client.indices.exists(index=BARE_INDEX):
            bare_bulk(self.client, BARE_INDEX, self.files(LARGE))
            self.settle()

    def settle(self) -> None:
        """Wait for the search server to finish merging, which would slow the next job."""
        while self.client.indices.stats(metric="merge")["_all"]["total"].get("merges", {}).get("current"):
            time.sleep(0.5)

    def drop(self, kind: Kind, name: str) -> None:
        if any(each[kind] == name for each in self.index.list(kind)):
            self.index.drop(kind, name)

    def forget(self, corpora: Sequence[str] = (LARGE, SMALL)) -> None:
        """Make every phrase new to them."""
        with self.db() as db:
            for table in ("phrase_count", "perturbation_count", "profile"):
                ours = "SELECT id FROM corpus WHERE name = ANY(%s)"
                db.execute(f"DELETE FROM {table} WHERE corpus_id IN ({ours})", [list(corpora)])
                db.execute(f"VACUUM {table}")
