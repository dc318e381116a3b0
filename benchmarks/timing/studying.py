"""Scanning texts, and studying corpora."""

from functools import partial

import literality
from timing.bench import KB, LARGE, PHRASES, RUN, SMALL, Bench
from timing.printing import Size, heading

_OPTIONS = ("--corpus", LARGE, "--run", RUN)


def scan(bench: Bench) -> None:
    heading("`scan`")
    bench.need(LARGE)
    bench.index.load_kb(bench.data / "kb/wiktionary-multiword.jsonl.xz", name=f"{KB}-wiktionary")
    words = " ".join(bench.documents(100_000)).split(" ")
    start = partial(literality.scan_text, text="It was held up by red tape.", corpus=LARGE, run=None)
    start(bench.index)  # which installs its encoders; in Python it also loads them before the timing
    for number in (200, 100_000):
        some = words[: bench.scaled(number)]
        file, size = bench.file("text.txt", [" ".join(some)]), Size(len(some), "words")
        arguments = ["scan", file, "--json", *_OPTIONS]
        call = partial(literality.scan, path=file, corpus=LARGE, run=RUN)
        bench.job("`scan`", size, arguments, call, after=start)
    bench.drop("kb", f"{KB}-wiktionary")


def study(bench: Bench) -> None:
    heading("`study` and `report`")
    bench.need(LARGE, SMALL)
    phrases, sample, page = list(PHRASES.values()), bench.scaled(25), bench.scratch / "report.html"
    literality.study(bench.index, phrases, corpora=LARGE, sample=1, run=None)  # which stores their profiles
    bench.job(
        f"`study`, {sample} occurrences of each",
        f"{len(phrases)} phrases: {', '.join(PHRASES)}",
        ["study", *phrases, "--sample", sample, *_OPTIONS],
        partial(literality.study, phrases=phrases, corpora=LARGE, sample=sample, run=RUN),
    )
    phrase, sample = PHRASES["very frequent"], bench.scaled(2_000)
    bench.job(
        "`study --method crm`",
        Size(sample, "occurrences"),
        ["study", phrase, "--sample", sample, "--method", "crm", *_OPTIONS],
    )
    phrase, sample = PHRASES["ordinary"], bench.scaled(100)
    bench.job(
        f"`report`, up to {sample} occurrences in each",
        f'"{phrase}", two corpora',
        ["report", phrase, "--corpus", SMALL, "--sample", sample, "--output", page, *_OPTIONS],
        partial(literality.report, phrase=phrase, corpora=[SMALL, LARGE], sample=sample, output=page, run=RUN),
    )


def discover(bench: Bench) -> None:
    heading("`discover` and `export`")
    bench.need(SMALL, LARGE)
    for corpus in (SMALL, LARGE):
        size = Size(bench.words(corpus), "words")
        call = partial(literality.discover, corpus=corpus, run=RUN) if corpus == SMALL else None
        bench.job(
            "`discover`", size, ["discover", "--json", "--corpus", corpus, "--run", RUN], call, before=bench.forget
        )
    saved = partial(literality.discover, saved=True, corpus=LARGE, run=RUN)
    bench.job("`discover --saved`", "the large corpus", ["discover", "--saved", "--json", *_OPTIONS], saved)
    synonyms = bench.scratch / "synonyms.txt"
    found = ["export", "--synonyms", synonyms, "--corpus", SMALL, "--run", RUN]
    bench.job("`export`", "the small corpus's discoveries", found)
    phrases = list(PHRASES.values())
    export = partial(literality.export, phrases=phrases, synonyms=synonyms, corpus=LARGE, run=RUN)
    bench.job("`export`", f"{len(phrases)} phrases", ["export", *phrases, "--synonyms", synonyms, *_OPTIONS], export)
