"""The one scoring path. A single phrase is a batch of one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from itertools import islice
from typing import Any

from indexer import Index
from indexer.errors import InputError
from indexer.formats.phrase_file import read_phrase_file
from indexer.names import DEFAULT, checked_name, unknown
from indexer.overlap import overlapped
from indexer.progress import say, with_progress
from indexer.text.phrases import Phrase, checked_scenario, parse_phrase
from scorer.evidence import Batch, Evidence, NoEvidenceError
from scorer.methods import DEFAULT_METHOD, METHODS
from scorer.parameters import Parameters, public_name
from scorer.phrase_files import write_results
from scorer.result import Result

# Rows a batch at the default sample size. Memory grows with the product of the two.
_BATCH_ROWS = 200
_DIGITS = 8

Pair = str | tuple[str, str | None] | Sequence[str]


class Scorer:
    """Scores phrases by one method, and saves the results to a run.

    `kbs` is None for all of them. The other keywords are the method's parameters, such as `alpha`.
    """

    def __init__(
        self,
        index: Index,
        method: str = DEFAULT_METHOD,
        *,
        corpus: str | None = None,
        kbs: str | Sequence[str] | None = None,
        vectors: str | None = None,
        run: str | None = DEFAULT,
        **parameters: Any,
    ) -> None:
        if method not in METHODS:
            raise unknown(method, "method", list(METHODS))
        self.index, self.method = index, METHODS[method]
        if strangers := sorted(parameters.keys() - self.method.defaults.keys()):
            known = ", ".join(self.method.defaults)
            raise InputError(f"The method {method} has no parameter {strangers[0]}. It has: {known}.")
        self.parameters = Parameters(**{**self.method.defaults, **parameters})
        self._corpus, self._vectors = corpus, vectors
        self._kbs = [kbs] if isinstance(kbs, str) else kbs
        self._run = run if run is None else checked_name(run, "run")

    def score(self, phrase: str, scenario: str | None = None, *, explain: bool = False) -> Result:
        """Score one phrase. One that cannot be searched for raises InputError."""
        _parse(*(pair := _as_pair((phrase, scenario))))
        return self._saved(self._score_batch([pair], explain))[0]

    def score_many(self, pairs: Iterable[Pair], *, explain: bool = False) -> Iterator[Result]:
        """Score phrases or (phrase, scenario) pairs: lazily, in batches, in order.

        A row that cannot be searched for gets a null score with the reason, and stops no other.
        """
        if isinstance(pairs, str):
            raise InputError("score_many takes a list of phrases or pairs. For one phrase, call score.")
        rows = map(_as_pair, pairs)
        size = max(1, min(_BATCH_ROWS, _BATCH_ROWS * Parameters.max_windows // self.parameters.max_windows))
        batches = iter(lambda: list(islice(rows, size)), [])
        # While the servers answer one batch, this process works on the other.
        for results in overlapped(partial(self._score_batch, explain=explain), batches, at_once=2):
            yield from self._saved(results)

    def score_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str] | None = None,
        *,
        explain: bool = False,
        phrase_column: str | None = None,
        scenario_column: str | None = None,
    ) -> list[Result]:
        """Score each row of a file and, given `output`, write the rows there with their results."""
        source = read_phrase_file(path, phrase_column=phrase_column, scenario_column=scenario_column)
        pairs = [(row.phrase, row.scenario) for row in source.rows]
        results = with_progress(self.score_many(pairs, explain=explain), "Scoring", total=len(pairs))
        return list(results) if output is None else write_results(output, source, results, explain=explain)

    def _score_batch(self, pairs: Sequence[tuple[str, str | None]], explain: bool) -> list[Result]:
        method = self.method
        outcomes: dict[int, tuple[float | None, str | None, dict[str, Any] | None]] = {}
        rows = {}
        for number, pair in enumerate(pairs):
            try:
                rows[number] = _parse(*pair)
            except InputError as error:
                outcomes[number] = None, str(error), None
        kbs = self._kbs if method.uses_kbs else []
        with self.index.snapshot(self._corpus, kbs, self._vectors, with_vectors=method.uses_vectors) as snapshot:
            batch = Batch(snapshot, list(rows.values()), self.parameters, wants_windows=method.uses_windows)
            for number, evidence in zip(rows, batch.evidence(), strict=True):
                outcomes[number] = self._outcome(evidence, explain)
        used = {
            public_name(f.name): getattr(self.parameters, f.name)
            for f in fields(Parameters)
            if f.name in method.defaults
        }
        vectors = snapshot.vector_set.name if snapshot.vector_set else None
        return [
            Result(
                *pair,
                method.name,
                score,
                reason,
                snapshot.corpus.name,
                [*snapshot.kbs],
                vectors,
                dict(used),
                shown,
            )
            for pair, (_, (score, reason, shown)) in zip(pairs, sorted(outcomes.items()), strict=True)
        ]

    def _outcome(self, evidence: Evidence, explain: bool) -> tuple[float | None, str | None, dict[str, Any] | None]:
        try:
            outcome = self.method.function(evidence, self.parameters)
        except NoEvidenceError as error:
            return None, str(error), {"occurrences": evidence.occurrences} if explain else None
        return round(outcome.score, _DIGITS), None, outcome.explain() if explain else None

    def _saved(self, results: list[Result]) -> list[Result]:
        if self._run is not None and not self.index.save_scores(self._run, map(Result.as_dict, results)):
            if self._run != DEFAULT:
                say(f"This role can only read, so nothing is saved to the run {self._run!r}.")
            self._run = None
        return results


def _as_pair(pair: Pair) -> tuple[str, str | None]:
    if isinstance(pair, str):
        return pair, None
    try:
        phrase, scenario = pair
    except (TypeError, ValueError):
        raise InputError(f"Each row must be a phrase or a (phrase, scenario) pair, not {pair!r:.80}.") from None
    return _text(phrase) or "", _text(scenario)


def _text(cell: object) -> str | None:
    # pandas reads an empty cell as NaN, which is the one value that differs from itself.
    return None if cell is None or cell != cell else str(cell)


def _parse(text: str, scenario: str | None) -> tuple[Phrase, str | None]:
    phrase = parse_phrase(text)
    if sum(word != "'s" for word in phrase) < 2:
        raise InputError(f"{text!r} is one word. A phrase to score needs two or more.")
    return phrase, scenario and checked_scenario(scenario)
