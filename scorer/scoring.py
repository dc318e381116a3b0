"""The one scoring path. A single phrase is a batch of one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

from indexer import Index
from indexer.batching import batched, overlapped, seldom_collecting
from indexer.errors import InputError
from indexer.formats.phrase_file import read_phrase_file
from indexer.names import DEFAULT
from indexer.progress import with_progress
from indexer.text.phrases import Phrase, checked_phrase, checked_scenario, scorable, split_phrases
from scorer.evidence import Batch, Evidence, NoEvidenceError
from scorer.methods import DEFAULT_METHOD, AnyMethod, find_method
from scorer.parameters import Parameters
from scorer.result import Result
from scorer.result_files import write_results
from scorer.saving import Run

# Rows a batch at the default sample size. Memory grows with the product of the two.
_BATCH_ROWS = 200
DIGITS = 8

Pair = str | tuple[str, str | None] | Sequence[str] | Mapping[str, Any]
Value = TypeVar("Value")


@dataclass(frozen=True)
class _Answers(Generic[Value]):
    """For each pair of a batch, a value or the error that stands for it; and what they were made from."""

    pairs: Sequence[tuple[str, str | None]]
    values: list[Value | InputError | NoEvidenceError]
    corpus: str
    kbs: Sequence[str]
    vectors: str | None


class Scorer:
    """Scores phrases by one method, and saves the results to a run unless that is None.

    `kbs` is None for all of them. The other keywords are the method's parameters, such as `alpha`.
    """

    def __init__(
        self,
        index: Index,
        method: AnyMethod = DEFAULT_METHOD,
        *,
        corpus: str | None = None,
        kbs: str | Sequence[str] | None = None,
        vectors: str | None = None,
        run: str | None = DEFAULT,
        **parameters: Any,
    ) -> None:
        self.index, self.method = index, find_method(method)
        if "lambda" in parameters:  # as a result's `parameters` spells it
            parameters["lambda_"] = parameters.pop("lambda")
        if strangers := sorted(parameters.keys() - self.method.defaults.keys()):
            known = ", ".join(self.method.defaults)
            raise InputError(f"The method {self.method.name} has no parameter {strangers[0]}. It has: {known}.")
        self.parameters = Parameters(**{**self.method.defaults, **parameters})
        self.corpus, self.vectors = corpus, vectors
        self.kbs = [kbs] if isinstance(kbs, str) else kbs
        self._run = Run(run)

    def score(self, phrase: str, scenario: str | None = None, *, explain: bool = False) -> Result:
        """Score one phrase. One that cannot be searched for raises InputError."""
        pair = _as_pair((phrase, scenario))
        _checked(*pair, *split_phrases(pair[:1]))
        return self._results(self._answer(partial(self._outcome, explain), [pair]))[0]

    def score_many(self, pairs: Iterable[Pair], *, explain: bool = False) -> Iterator[Result]:
        """Score phrases or (phrase, scenario) pairs: lazily, in batches, in order.

        A row that cannot be searched for gets a null score with the reason, and stops no other.
        """
        return chain.from_iterable(map(self._results, self._answers(partial(self._outcome, explain), pairs)))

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

    def for_testing(self) -> "Scorer":
        """The same scorer, but one that never lets a model score a phrase it was trained on, where that can be done."""
        tester = copy(self)
        tester.method = replace(self.method, function=self.method.held_out or self.method.function)
        return tester

    def apply(self, work: Callable[[Evidence], Value], pairs: Sequence[Pair]) -> list[Value | None]:
        """What `work` makes of the evidence that this scorer would use, or None where there is none."""
        values = chain.from_iterable(answers.values for answers in self._answers(work, pairs))
        return [
            None if isinstance(value, InputError | NoEvidenceError) else value
            for value in with_progress(values, "Gathering evidence", total=len(pairs))
        ]

    def _answers(self, work: Callable[[Evidence], Value], pairs: Iterable[Pair]) -> Iterator[_Answers[Value]]:
        if isinstance(pairs, str):
            raise InputError("score_many takes a list of phrases or pairs. For one phrase, call score.")
        rows = map(_as_pair, pairs)
        size = max(1, min(_BATCH_ROWS, _BATCH_ROWS * Parameters.max_windows // self.parameters.max_windows))
        # While the servers answer one batch, this process works on the other.
        return overlapped(partial(self._answer, work), batched(rows, size), at_once=2)

    @seldom_collecting()
    def _answer(self, work: Callable[[Evidence], Value], pairs: Sequence[tuple[str, str | None]]) -> _Answers[Value]:
        method, parameters = self.method, self.parameters
        values: dict[int, Value | InputError | NoEvidenceError] = {}
        rows = {}
        phrases = split_phrases([text for text, _ in pairs])
        for number, (text, scenario) in enumerate(pairs):
            try:
                rows[number] = _checked(text, scenario if method.uses_scenario else None, phrases[number])
            except InputError as error:
                values[number] = error
        with self.index.snapshot(
            self.corpus,
            self.kbs if method.uses_kbs else [],
            self.vectors,
            with_vectors=method.uses_vectors,
            cooccurrence=(parameters.cooccurrence_window, parameters.context_words)
            if method.uses_cooccurrence
            else None,
        ) as snapshot:
            batch = Batch(snapshot, list(rows.values()), method, parameters)
            for row, number in enumerate(rows):
                try:
                    values[number] = work(Evidence(batch, row))
                except NoEvidenceError as error:
                    values[number] = error.with_traceback(None)  # which would keep the batch alive
        vectors = snapshot.vector_set.name if snapshot.vector_set else None
        return _Answers(pairs, [values[n] for n in range(len(pairs))], snapshot.corpus.name, snapshot.kbs, vectors)

    def _outcome(self, explain: bool, evidence: Evidence) -> dict[str, Any]:
        outcome = self.method.function(evidence, self.parameters)
        return {
            "score": round(outcome.score, DIGITS),
            "seen_in_training": outcome.seen_in_training,
            "explanation": outcome.explain() if explain else None,
            "parameters": dict(outcome.parameters),
            **outcome.details,
        }

    def _results(self, answers: _Answers[dict[str, Any]]) -> list[Result]:
        parameters = self.method.values(self.parameters)
        outcomes: Iterable[dict[str, Any]] = (
            value if isinstance(value, dict) else {"reason": str(value)} for value in answers.values
        )
        results = [
            Result(
                phrase=phrase,
                scenario=scenario,
                method=self.method.name,
                corpus=answers.corpus,
                kbs=list(answers.kbs),
                vectors=answers.vectors,
                parameters=parameters | outcome.pop("parameters", {}),
                **outcome,
            )
            for (phrase, scenario), outcome in zip(answers.pairs, outcomes, strict=True)
        ]
        self._run.save(self.index.save_scores, map(Result.as_dict, results))
        return results


def scorers_for(index: Index, methods: Sequence[AnyMethod], **options: Any) -> list[Scorer]:
    """A scorer for each method. A parameter goes to those that take it, and must suit at least one."""
    found = [find_method(method) for method in methods or [DEFAULT_METHOD]]
    taken = {name for method in found for name in method.defaults}
    return [
        Scorer(index, method, **{k: v for k, v in options.items() if k in method.defaults or k not in taken})
        for method in found
    ]


def _as_pair(pair: Pair) -> tuple[str, str | None]:
    if isinstance(pair, str):
        return pair, None
    try:
        phrase, scenario = (pair["phrase"], pair.get("scenario")) if isinstance(pair, Mapping) else pair
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"Each row must be a phrase, a (phrase, scenario) pair or a dict with those keys, not {pair!r:.80}."
        ) from None
    return _text(phrase) or "", _text(scenario)


def _text(cell: object) -> str | None:
    # pandas reads an empty cell as NaN, which is the one value that differs from itself.
    return cell if isinstance(cell, str) else None if cell is None or cell != cell else str(cell)


def _checked(text: str, scenario: str | None, phrase: Phrase) -> tuple[Phrase, str | None]:
    return scorable(text, checked_phrase(text, phrase)), scenario and checked_scenario(scenario)
