"""What moved a score. Each answer comes from scoring again without one piece of the evidence."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from indexer.text.function_words import STOP_WORDS
from indexer.text.locating import Text, locate
from scorer.blend.cases import Cases
from scorer.blend.clues import Case
from scorer.blend.verdicts import Verdicts
from scorer.encoder.uses import MARKS, WORDS_A_SIDE
from scorer.evidence import Batch, Evidence

_WORDS_TRIED = 12
_SHOWN = 5
_SLIGHT = 0.02


def explain(evidence: Evidence, verdicts: Verdicts) -> dict[str, Any]:
    batch, phrase, row = verdicts.batch, evidence.words, evidence.row
    case, score = verdicts.cases.by_row[row][0], float(verdicts.chances[row, 0])
    shortened = dict(_without_each_word(evidence, batch)) if case.scenario else {}
    scenarios = [evidence.scenario, None, *shortened]
    variants = Cases(
        Batch(batch.snapshot, [(phrase, each) for each in scenarios], batch.method, batch.parameters), (1, 0)
    )
    (_, no_corpus), (usual, _), *others = variants.by_row
    cases = [usual, no_corpus, replace(case, senses=case.senses.only(())), *(own for own, _ in others)]
    usual_score, *without = verdicts.weigh(cases, [row] * len(cases))[:, 0].tolist()
    changes = [score - other for other in without]
    words = sorted(zip(shortened.values(), changes[2:], strict=True), key=lambda pair: -abs(pair[1]))[:_SHOWN]

    reasons = [
        _reason("scenario", score - usual_score, _of_scenario(case, usual_score, score, words)),
        _reason("corpus", changes[0], _of_corpus(case)),
        _reason("KBs", changes[1], _of_kbs(case)),
    ]
    weights = case.senses.weights(case.use).tolist() if case.senses.candidates else []
    candidates = sorted(zip(weights, case.senses.candidates, strict=True), key=lambda pair: -pair[0])
    windows = variants.profiler.windows(phrase)[:_SHOWN]
    return {
        "reasons": sorted(reasons, key=lambda reason: -abs(reason["change"])),
        "usual_score": usual_score,
        "words": [{"word": word, "change": change} for word, change in words],
        "candidates": [{"kb": each.kb, "weight": weight, "text": each.text} for weight, each in candidates[:_SHOWN]],
        "perturbations": [{"perturbation": p.text, "frequency": p.frequency} for p in batch.most_frequent(phrase)],
        "windows": [asdict(line) for line in evidence.lines([(window, None) for window in windows])],
    }


def _without_each_word(evidence: Evidence, batch: Batch) -> Iterator[tuple[str, str]]:
    """The scenario less one content word near the phrase, and that word."""
    text = Text.of(evidence.scenario or "")
    place = locate(evidence.words, text, batch.lexicon)
    own = place.positions if place else (-1,)
    if place and len(text.words) == len(own) + 1:
        return  # without its one word there would be no scenario
    distance = {
        at: min(abs(at - other) for other in own) for at, word in enumerate(text.words) if word not in STOP_WORDS
    }
    near = sorted(
        (at for at, far in distance.items() if far and (far <= WORDS_A_SIDE or not place)), key=distance.__getitem__
    )
    for start, end in (text.spans[at] for at in near[:_WORDS_TRIED]):
        yield text.written[:start] + text.written[end:], text.written[start:end]


def _reason(source: str, change: float, why: str) -> dict[str, Any]:
    return {"evidence": source, "change": change, "why": why}


def _of_scenario(case: Case, usual: float, score: float, words: list[tuple[str, float]]) -> str:
    if not case.scenario:
        source = f"from {case.windows} of its windows in the corpus" if case.windows else "from its words alone"
        return f"There is none, so this is the phrase's usual literality, {source}."
    marks = dict(zip(MARKS, case.use["marks"].tolist(), strict=True))
    way = (
        "about as literal as"
        if abs(score - usual) < 5 * _SLIGHT
        else "more literal than"
        if score > usual
        else "less literal than"
    )
    said = [f"Here it is {way} usual ({usual:.2f})."]
    for verb, sign in (("raise", 1), ("lower", -1)):
        if moved := [f"“{word}”" for word, change in words if sign * change >= _SLIGHT][:3]:
            said.append(f"{' and '.join(moved)} {verb}{'s' * (len(moved) == 1)} the score.")
    if marks["absent"]:
        said.append("The scenario lacks the phrase, so it is read as saying what the phrase is about.")
    if marks["last capital"]:
        said.append("It has capitals, as names do.")
    if marks["between"] or marks["reordered"]:
        said.append("Its words are parted or reordered, which fixed idioms seldom are.")
    return " ".join(said)


def _of_corpus(case: Case) -> str:
    profile = case.profile
    if not profile["windows"]:
        return "The corpus lacks the phrase, so only its words' windows count."
    replaced = int(profile["first replaced"] + profile["other replaced"])
    said = (
        f"Its words' windows were compared with {_counted(int(profile['windows']), 'window')} of its own. "
        f"It has {_counted(int(profile['occurrences']), 'occurrence')}; with a synonym for one word, {replaced:,}."
    )
    return said + " It is often written with capitals." * bool(profile["capitals"] >= 1 / 3)


def _of_kbs(case: Case) -> str:
    if not (candidates := case.senses.candidates):
        return "They have no entry for the phrase."
    best = candidates[int(np.argmax(case.senses.weights(case.use)))]
    text = best.text if len(best.text) <= 120 else f"{best.text[:119]}…"
    which = "The only sense listed" if len(candidates) == 1 else f"Of {len(candidates)} senses, the one that fits best"
    return f"{which} is “{text}”."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
