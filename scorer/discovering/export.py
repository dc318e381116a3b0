"""The phrases that are almost never literal, for a search engine to treat as units."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from indexer import Index
from indexer.atomic import whole_or_absent
from indexer.errors import InputError
from indexer.formats.files import AnyPath, listed, refuse_to_overwrite
from indexer.progress import say
from indexer.text.phrases import parse_phrase, spell
from scorer.discovering.discover import IDIOM, NAME, saved_discoveries
from scorer.discovering.synonyms import rules, token_of, written_forms
from scorer.methods import DEFAULT_METHOD, AnyMethod
from scorer.studying.intervals import share
from scorer.studying.study import study

MAX_LITERAL = 0.15
SAMPLE = 50
RUN = "exports"
# A discovery whose first few sentences scored this far above the limit is not worth a larger sample.
_HOPELESS = 0.2


@dataclass(frozen=True)
class Exported:
    phrase: str
    token: str
    kind: str  # idiom or name
    sentences: int  # the different ones that were scored
    literal: int  # how many of them were read as literal
    literal_share_high: float  # the upper end of the 95% interval
    forms: list[str]  # that get the token


def export(
    index: Index,
    phrases: AnyPath | Iterable[AnyPath] | None = None,
    *,
    studied: bool = False,
    corpus: str | None = None,
    names: bool = False,
    max_literal: float = MAX_LITERAL,
    sample: int = SAMPLE,
    output: AnyPath | None = None,
    synonyms: AnyPath | None = None,
    method: AnyMethod = DEFAULT_METHOD,  # not the one that discovered them, which would only agree with itself
    run: str | None = RUN,
    **options: Any,
) -> list[Exported]:
    """The phrases whose share of literal uses in the corpus is, with 95% confidence, at most `max_literal`.

    They come from `phrases` (phrases or phrase files), or else from the corpus's discoveries, and `sample`
    occurrences of each are studied. With `studied`, they come from the saved studies, and nothing is scored.
    `output` is a file for the plain list, and `synonyms` one for the rules. The other keywords are those of `study`.
    """
    if studied and phrases is not None:
        raise InputError("Give phrases or --studied, not both.")
    if not 0 < max_literal < 1:
        raise InputError(f"--max-literal is a share between 0 and 1, such as {MAX_LITERAL}, not {max_literal}.")
    fewest = int(np.ceil(np.log(0.025) / np.log1p(-max_literal)))  # for the interval to be so low if none is literal
    if not studied and sample < fewest:
        raise InputError(f"To show a share below {max_literal:g} takes a --sample of at least {fewest}.")
    if output is not None and synonyms is not None and Path(output).resolve() == Path(synonyms).resolve():
        raise InputError("The list and the synonyms need a file each.")
    if phrases is not None:
        phrases = listed(phrases)
        refuse_to_overwrite(phrases, output, synonyms)
    with ExitStack() as stack:
        # A bad path fails before any work.
        files = [path and stack.enter_context(whole_or_absent(Path(path))) for path in (output, synonyms)]
        with index.snapshot(corpus, with_wordnet=False) as snapshot:
            corpus = snapshot.corpus.name
        if studied:
            readings = _saved_readings(index, corpus)
        else:
            chosen = _discovered(index, corpus, names, max_literal, fewest) if phrases is None else phrases
            readings = _new_readings(index, chosen, corpora=corpus, sample=sample, method=method, run=run, **options)
        exported = _exported(index, corpus, readings, names, max_literal)
        scarce = sum(own.total() < fewest for own in readings.values())
        say(
            f"{len(exported):,} of {len(readings):,} phrases are almost never literal in corpus {corpus!r}."
            + f" {scarce:,} had fewer than the {fewest} different sentences needed to tell." * bool(scarce)
        )
        contents = ([each.phrase for each in exported], [r for each in exported for r in rules(each.token, each.forms)])
        for file, lines in zip(files, contents, strict=True):
            if isinstance(file, Path):
                file.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return exported


def _discovered(index: Index, corpus: str, names: bool, max_literal: float, fewest: int) -> list[str]:
    found = [
        each
        for each in saved_discoveries(index, corpus)
        if each.kind == IDIOM or (names and each.kind == NAME)
        if each.literality <= max_literal + _HOPELESS
    ]
    if rare := sum(each.frequency < fewest for each in found):
        say(f"Passed over {rare:,} discoveries that occur fewer than {fewest} times, which is too few to tell.")
    return [each.phrase for each in found if each.frequency >= fewest]


def _new_readings(index: Index, phrases: AnyPath | Iterable[AnyPath], **options: Any) -> dict[str, Counter[str]]:
    """How many of each phrase's different sentences have each reading."""
    if phrases == []:
        return {}
    done = study(index, phrases, **options)
    by_sentence: dict[str, dict[str, str]] = {each.phrase: {} for each in done}
    for row in done.occurrences():
        if row["reading"]:
            by_sentence[row["phrase"]][row["text"]] = row["reading"]
        elif row["score"] is not None:
            raise InputError(f"The method {row['method']} gives no readings. Use skim or blend.")
    return {spell(parse_phrase(phrase)): Counter(own.values()) for phrase, own in by_sentence.items()}


def _saved_readings(index: Index, corpus: str) -> dict[str, Counter[str]]:
    readings: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase, reading, sentences in index.studied_readings(corpus):
        readings[phrase][reading] = sentences
    if not readings:
        raise InputError(f"No study of the whole of corpus {corpus!r} has readings. Run `literality study PHRASES`.")
    return readings


def _exported(
    index: Index, corpus: str, readings: Mapping[str, Counter[str]], names: bool, max_literal: float
) -> list[Exported]:
    passed = []
    for phrase, own in readings.items():
        kind = NAME if own["name"] > own["idiomatic"] else IDIOM
        if own and (names or kind == IDIOM):
            high = share(np.arange(own.total()) < own["literal"], np.ones(own.total())).high
            if high is not None and high <= max_literal:
                passed.append((parse_phrase(phrase), kind, own, high))
    with index.snapshot(corpus) as snapshot:
        forms = list(written_forms(snapshot, [phrase for phrase, *_ in passed]))
    return [
        Exported(spell(phrase), token_of(phrase), kind, own.total(), own["literal"], round(high, 4), written)
        for (phrase, kind, own, high), written in zip(passed, forms, strict=True)
    ]
