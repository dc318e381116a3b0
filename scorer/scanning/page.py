"""The page that shows a scanned text with its idioms marked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from scorer.pages.rendering import render
from scorer.scanning.finds import Find, Scanned


def scan_page(scanned: Sequence[Scanned], title: str, setup: Mapping[str, Any]) -> str:
    documents: list[tuple[str | None, list[tuple[str, Find | None]]]] = []
    for each in scanned:
        if each.stretch.start == 0:
            documents.append((each.stretch.document, []))
        documents[-1][1].extend(each.pieces())
    finds = [find for each in scanned for find in each.finds]
    by_phrase = defaultdict(list)
    for find in finds:
        by_phrase[find.phrase].append(find)
    idioms = [
        {"phrase": phrase, "found": len(own), "idiomatic": len(scores), "score": sum(scores) / len(scores)}
        for phrase, own in by_phrase.items()
        if (scores := [find.score or 0 for find in own if find.reading == "idiomatic"])
    ]
    return render(
        "scan.html",
        title=title,
        documents=documents,
        found=len(finds),
        readings=Counter(find.reading for find in finds),
        idioms=sorted(idioms, key=lambda row: (row["score"], row["phrase"])),
        setup=setup,
    )
