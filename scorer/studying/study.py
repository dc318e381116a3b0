"""Drawing phrases' occurrences from corpora, and scoring them all on the same evidence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from indexer import Index
from indexer.batching import batched
from indexer.corpus.conditions import Where, both, spelled
from indexer.corpus.corpora import DEFAULT_WINDOW, Corpus
from indexer.corpus.occurrences import Draw, Occurrence, draw
from indexer.errors import InputError
from indexer.formats.files import AnyPath, listed, refuse_to_overwrite
from indexer.formats.table_output import write_table
from indexer.names import DEFAULT
from indexer.progress import progress_bar, say
from indexer.spool import Spool
from indexer.text.phrases import Phrase, spell
from scorer.methods import DEFAULT_METHOD, AnyMethod
from scorer.phrase_lists import Phrases, phrase_list
from scorer.result import Result
from scorer.saving import Run
from scorer.scoring import Scorer
from scorer.studying.findings import OCCURRENCE_COLUMNS, Finding, Scope, Scored, Summary, Verdict, summarise

SAMPLE = 100
MAX_SAMPLE = 20_000
MAX_GROUPS = 100
EXACT = "exact form"  # among the conditions, so that such a study is never taken for one of all forms
_ROWS_AT_ONCE = 1_000
_SENTENCES_REMEMBERED = 100_000


@dataclass(frozen=True)
class Study(Sequence[Summary]):
    """A flat row for each phrase and corpus, so `pandas.DataFrame(study)` is its table."""

    findings: list[Finding]
    setup: dict[str, Any]  # the method, and the corpus, KBs, vectors and parameters that it scored from

    def __getitem__(self, at: Any) -> Any:
        return [each.summary for each in self.findings[at]] if isinstance(at, slice) else self.findings[at].summary

    def __len__(self) -> int:
        return len(self.findings)

    def occurrences(self) -> Iterator[dict[str, Any]]:
        """Each with its text, document, score and reading. They are read from a temporary file."""
        return (row for finding in self.findings for row in finding.occurrences())


def study(
    index: Index,
    phrases: Phrases,
    *,
    corpora: str | Sequence[str] | None = None,
    where: Where | None = None,
    by: str | None = None,
    sample: int | None = SAMPLE,
    exact: bool = False,
    evidence: str | None = None,
    method: AnyMethod = DEFAULT_METHOD,
    run: str | None = DEFAULT,
    output: AnyPath | None = None,
    phrase_column: str | None = None,
    **options: Any,
) -> Study:
    """Score a uniform sample of each phrase's occurrences in each corpus, or all of them if `sample` is None.

    `phrases` are phrases or phrase files. `by` is a field, each of whose values is studied apart. All are scored
    on the corpus `evidence`, by default the largest of those studied. The other keywords are those of `Scorer`.
    """
    if sample is not None and not (isinstance(sample, Integral) and 1 <= sample <= MAX_SAMPLE):
        raise InputError(f"A sample has 1 to {MAX_SAMPLE:,} occurrences, not {sample!r}. For more, use --all.")
    saving = Run(run)
    refuse_to_overwrite(phrases := listed(phrases), output)
    if not (cited := phrase_list(phrases, phrase_column)):
        raise InputError("There is no phrase to study. Give some, or a file with one a line.")
    corpora = corpora or options.pop("corpus", None)  # as every other call names its one
    names: Sequence[str | None] = [corpora] if isinstance(corpora, str) else [*dict.fromkeys(corpora or [None])]
    studied = [_corpus(index, name) for name in names]
    largest = min(studied, key=lambda each: (-each.words, each.name))
    source = largest if evidence is None else _corpus(index, evidence)
    judge = _Judge(Scorer(index, method, corpus=source.name, run=None, **options))
    findings: list[Finding] = []

    def find() -> Iterator[Finding]:
        draws = _draws(index, list(cited), studied, where, by, sample, exact)
        spool, total = Spool(), sum(len(each.occurrences) for own in draws.values() for each in own.values())
        with progress_bar("Scoring", total=total, unit=" occurrences") as bar:
            for phrase, text in cited.items():
                for scope, drawn in draws[phrase].items():
                    scored = spool.keep(judge.scored(text, drawn.occurrences, bar.update))
                    findings.append(summarise(text, scope, drawn, scored, judge.scorer.method.name, source.name))
                    _save(index, saving, judge.setup(text), phrase, findings[-1])
                    yield findings[-1]

    if output is None:
        list(find())
    else:  # a bad path fails before any work
        write_table(output, OCCURRENCE_COLUMNS, (row for finding in find() for row in finding.occurrences()))
        say(f"Wrote {sum(len(finding.sample) for finding in findings):,} occurrences to {output}.")
    return Study(findings, judge.setup(next(iter(cited.values()))))


def _corpus(index: Index, name: str | None) -> Corpus:
    with index.snapshot(name, with_wordnet=False) as snapshot:
        return snapshot.corpus


def _draws(
    index: Index,
    phrases: Sequence[Phrase],
    corpora: Sequence[Corpus],
    where: Where | None,
    by: str | None,
    size: int | None,
    exact: bool,
) -> dict[Phrase, dict[Scope, Draw]]:
    """All are drawn before any is scored, so that no reading of a corpus holds up an ingest for hours."""
    # At one width, a long sentence is cut alike in every corpus.
    width = min(DEFAULT_WINDOW, *(corpus.window for corpus in corpora))
    draws: dict[Phrase, dict[Scope, Draw]] = {phrase: {} for phrase in phrases}
    scopes = [each for corpus in corpora for each in _scopes(index, corpus.name, where, by, exact)]
    spool = Spool()
    with progress_bar("Finding occurrences", total=len(scopes) * len(phrases), unit=" searches") as bar:
        for scope, narrowed in scopes:
            with index.snapshot(scope.corpus, with_wordnet=not exact, where=narrowed) as snapshot:
                for phrase, patterns in zip(phrases, snapshot.patterns(phrases, exact=exact), strict=True):
                    draws[phrase][scope] = draw(snapshot.reader, patterns, width, size, spool)
                    bar.update()
    return draws


def _scopes(
    index: Index, corpus: str, where: Where | None, by: str | None, exact: bool
) -> list[tuple[Scope, Where | None]]:
    conditions = (*spelled(where), *[EXACT] * exact)
    if by is not None:
        with index.snapshot(corpus, with_wordnet=False, where=where) as snapshot:
            groups = [{by: value} for value in snapshot.reader.field_values(by, MAX_GROUPS)]
        if groups:
            return [(Scope(corpus, (*conditions, *spelled(g)), *spelled(g)), both(where, g)) for g in groups]
    return [(Scope(corpus, conditions), where)]


class _Judge:
    """Scores each different sentence of a phrase once, whichever corpora it is in."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._phrase = ""
        self._known: dict[tuple[str, str, str], Verdict] = {}
        self._example: Result | None = None

    def scored(self, phrase: str, occurrences: Iterable[Occurrence], tick: Callable[[int], object]) -> Iterator[Scored]:
        for rows in batched((((o.left, o.match, o.right), o) for o in occurrences), _ROWS_AT_ONCE):
            if phrase != self._phrase or len(self._known) > _SENTENCES_REMEMBERED:
                self._phrase, self._known = phrase, {}
            new = {key: occurrence.sentence for key, occurrence in rows if key not in self._known}
            for key, result in zip(new, self.scorer.score_many((phrase, each) for each in new.values()), strict=True):
                self._known[key] = Verdict(
                    result.score, result.reading, result.confidence, result.chances, result.reason
                )
                if self._example is None or self._example.score is None:
                    self._example = result
                tick(1)
            tick(len(rows) - len(new))
            yield from ((occurrence, self._known[key]) for key, occurrence in rows)

    def setup(self, phrase: str) -> dict[str, Any]:
        """Only a result names all that a method used, so one is made if nothing has been scored."""
        self._example = self._example or next(self.scorer.score_many([phrase]))
        return self._example.setup


def _save(index: Index, run: Run, setup: Mapping[str, Any], phrase: Phrase, finding: Finding) -> None:
    run.save(
        index.save_study,
        setup,
        finding.occurrences(),
        phrase=spell(phrase),
        corpus=finding.scope.corpus,
        occurrences=finding.count,
        words=finding.words,
        conditions=finding.scope.conditions,
    )
