"""Sections in, passages on the search server out: cut in child processes, sent from threads."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import loky

from indexer.corpus.corpora import Corpus
from indexer.corpus.pair_filter import PairFilter
from indexer.ingesting.child_process import exit_with
from indexer.ingesting.ledger import Part
from indexer.stores.search import SearchServer
from indexer.text.pair_keys import worth_keys
from indexer.text.passages import Section, Tally, prepare
from indexer.text.word_arrays import WordCounts

_BATCH_CHARACTERS = 1_500_000
# What a passage's JSON costs beyond its text, so that many tiny documents still make a bounded batch.
_SECTION_OVERHEAD = 100
_MOST_PROCESSES = 6
# Otherwise glibc gives each batch's arrays back to the system, and every page of the next batch's is a fault.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


class Pipeline:
    def __init__(self, search: SearchServer, corpus: Corpus) -> None:
        self._search, self._corpus = search, corpus
        self._width = min(loky.cpu_count(), _MOST_PROCESSES)
        self._processes: loky.ProcessPoolExecutor | None = None
        self._threads = ThreadPoolExecutor(self._width + 2)
        self._batch: list[Section] = []
        self._characters = 0
        self._words = corpus.words  # and those sent since, though not by other workers
        self._in_flight: deque[Future[dict[int, Tally]]] = deque()
        self._parts: dict[int, Part] = {}
        self._counting: Part | None = None
        self._counts = WordCounts()
        self.pairs = PairFilter()

    def add(self, part: Part, section: Section) -> None:
        self._parts[part.id] = part
        self._batch.append(section)
        self._characters += len(section.text) + _SECTION_OVERHEAD
        if self._characters >= _BATCH_CHARACTERS:
            # Less than a batch is done sooner than a process starts.
            self._processes = self._processes or loky.ProcessPoolExecutor(
                self._width, initializer=exit_with, initargs=(os.getpid(),), env=_KEEP_MEMORY
            )
            self._send_batch()
            self._collect(leave=self._width + 2)

    def drain(self) -> None:
        """Return once the server has taken every section, and each part has its totals."""
        self._send_batch()
        self._collect(leave=0)
        self._count_for(None)
        self._parts.clear()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if self._processes:
            self._processes.shutdown()

    def _send_batch(self) -> None:
        if self._batch:
            self._in_flight.append(self._threads.submit(self._index, self._batch))
            self._batch, self._characters = [], 0

    def _index(self, sections: list[Section]) -> dict[int, Tally]:
        work = partial(prepare, sections, self._corpus.window, worth_keys(self._words))
        passages, tallies = self._processes.submit(work).result() if self._processes else work()
        self._search.bulk(self._corpus.search_index, passages)
        return dict(tallies)

    def _collect(self, leave: int) -> None:
        while len(self._in_flight) > leave:
            for number, tally in self._in_flight.popleft().result().items():
                self._count_for(self._parts[number])
                self._parts[number].passages += tally.passages
                self._counts.add(tally.words)
                self._words += int(tally.words[1].sum())
                self.pairs.add(tally.pairs)

    def _count_for(self, part: Part | None) -> None:
        """Batches are collected in order, so only one part's word counts are ever unpacked."""
        if part is not self._counting:
            if self._counting:
                self._counting.keep_counts(self._counts.packed())
            self._counting, self._counts = part, WordCounts()
