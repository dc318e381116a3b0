"""Time the readers of KBs, vectors and phrase files on large generated inputs.

    python benchmarks/lexical_loads.py [--scale 0.1] [PART...]

It uses the stores that the environment names, and drops what it loaded. The vectors are loaded first, so the KBs
load into a store that holds some. Peak memory is the command's; the servers have their own. Run nothing else meanwhile.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import click
import numpy as np
import orjson
import psutil

from indexer import local
from indexer.formats.table_output import write_table
from indexer.lexical.kb import candidates_of
from indexer.lexical.vectors import choose_vectors
from indexer.stores.postgres import connect, use_our_schema
from literality import Index

PARTS = ("vectors", "dbpedia", "wiktextract", "wiktionary-xml", "jsonl", "phrases")
NAME = f"benchmark-{os.getpid()}"
DIMENSIONS = 300
LOOK_UPS = 300
READ_PHRASES = "import sys; from indexer.formats.phrase_file import read_phrase_file; read_phrase_file(sys.argv[1])"
RESOURCE, ONTOLOGY = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
SYLLABLES = [first + second for first in "bcdfghklmnprstvz" for second in ("a", "e", "i", "o", "u")]


def word(number: int) -> str:
    rest, last = divmod(number, len(SYLLABLES))
    return (word(rest) if rest else "") + SYLLABLES[last]


def title(number: int) -> str:
    """Distinct, in no alphabetical order, and now and then with an accent."""
    first, second = divmod(number * 2_654_435_761 % 25_000_009, 5_000)
    return f"{word(100 + first).title()} {word(100 + second)}{'é' * (number % 20 == 0)}"


@cache
def sentences() -> list[str]:
    """Their words' frequencies follow Zipf's law."""
    chance, words = random.Random(0), [word(number) for number in range(100_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(chance.choices(words, cum_weights=weights, k=20)).capitalize() + "." for _ in range(20_011)]


def text(number: int, length: int = 1) -> str:
    return " ".join(sentences()[(number * step) % len(sentences())] for step in range(1, length + 1))


def save(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return path


def vector_files(folder: Path, words: int) -> tuple[Path, Path]:
    pool = np.random.default_rng(0).normal(0, 0.4, (1009, DIMENSIONS)).astype("<f4")
    written = [" ".join(f"{value:.5g}" for value in row) for row in pool]
    with (folder / "vectors.bin").open("wb") as file:
        file.write(f"{words} {DIMENSIONS}\n".encode())
        file.writelines(f"{word(n)} ".encode() + pool[n % len(pool)].tobytes() + b"\n" for n in range(words))
    return save(folder / "vectors.txt", (f"{word(n)} {written[n % len(pool)]}\n" for n in range(words))), Path(
        file.name
    )


def dbpedia_files(folder: Path, articles: int) -> list[Path]:
    """Ten triples an article, near their shares in release 2015-10. Redirects have labels, as they do there."""

    def iri(number: int) -> str:
        return f"<{RESOURCE}{title(number).replace(' ', '_')}>"

    own, redirects = range(articles), range(articles, articles * 5 // 2)
    classes = [f"{ONTOLOGY}Agent", f"{ONTOLOGY}MusicalArtist", "http://www.wikidata.org/entity/Q5"]
    files: dict[str, Iterable[tuple[int, str, str]]] = {
        "labels": (
            (n, "http://www.w3.org/2000/01/rdf-schema#label", f'"{title(n)}"@en') for n in range(redirects.stop)
        ),
        "long_abstracts": ((n, f"{ONTOLOGY}abstract", f'"{title(n)} is {text(n, 2 + n % 5)}"@en') for n in own),
        "short_abstracts": (
            (n, "http://www.w3.org/2000/01/rdf-schema#comment", f'"{title(n)} is {text(n, 2)}"@en') for n in own
        ),
        "instance_types": (
            (n, "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", f"<{each}>") for n in own for each in classes
        ),
        "names": ((n, "http://xmlns.com/foaf/0.1/name", f'"{title(n)} {word(n % 50)}"@en') for n in own[::2]),
        "redirects": ((n, f"{ONTOLOGY}wikiPageRedirects", iri(n * 7 % (n * 4 // 5))) for n in redirects),
        "disambiguations": (
            (n, f"{ONTOLOGY}wikiPageDisambiguates", iri((n + 20 * step * step + 1) % articles))
            for n in own[::20]
            for step in range(10)
        ),
    }
    return [
        save(folder / f"{name}.ttl", (f"{iri(s)} <{p}> {o} .\n" for s, p, o in rows)) for name, rows in files.items()
    ]


def headword(number: int) -> str:
    """One in four has several words."""
    return word(number) if number % 4 else title(number // 4)


def json_lines(records: Iterable[Any]) -> Iterator[str]:
    return (orjson.dumps(record).decode() + "\n" for record in records)


def wiktextract_record(number: int) -> dict[str, Any]:
    senses = [
        {"glosses": [text(number + each)], "tags": ["idiomatic"], "examples": [{"text": text(number + 9, 2)}]}
        for each in range(2)
    ]
    translations = [{"lang": "French", "code": "fr", "sense": word(number), "word": word(n)} for n in range(15)]
    return {"word": headword(number), "lang_code": "en", "pos": "noun", "senses": senses, "translations": translations}


def wiktionary_lines(pages: int) -> Iterator[str]:
    translations = "* French: {{t|fr|mot|m}}\n" * 15
    yield "<mediawiki>\n<siteinfo><dbname>enwiktionary</dbname></siteinfo>\n"
    for number in range(pages):
        senses = f"# {{{{lb|en|idiomatic}}}} [[{word(number)}]] {text(number)}\n#: {{{{ux|en|{text(number + 9)}}}}}\n"
        body = f"==English==\n===Noun===\n{{{{en-noun}}}}\n{senses * 2}====Translations====\n{translations}"
        yield f"<page><title>{headword(number)}</title><ns>0</ns><revision><text>{body}</text></revision></page>\n"
    yield "</mediawiki>\n"


def phrase_files(folder: Path, rows: int) -> Iterator[Path]:
    for extension in ("csv", "tsv", "jsonl", "xlsx"):
        cells = ({"phrase": title(n), "scenario": f"Well, {text(n)}", "rating": n % 50 / 10} for n in range(rows))
        write_table(path := folder / f"phrases.{extension}", ["phrase", "scenario", "rating"], cells)
        yield path
    yield save(folder / "phrases.txt", (f"{title(n)}\n" for n in range(rows)))


def measure(what: str, count: int, unit: str, files: Sequence[Path], *arguments: str) -> None:
    """Run Python with these arguments and then the files, print a line of figures, and delete the files."""
    start, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen([sys.executable, *arguments, *files], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    seconds, after = time.perf_counter() - start, os.times()
    if process.returncode:
        raise click.ClickException(f"{what} failed.")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    click.echo(
        f"{what}: {count:,} {unit} ({sum(file.stat().st_size for file in files) >> 20:,} MB) in {seconds:.1f} s, "
        f"{count / seconds:,.0f} a second; CPU {cpu:.1f} s, peak {peak >> 20:,} MB"
    )
    for file in files:
        file.unlink()


def time_look_ups(index: Index, kb: str, titles: int) -> None:
    """One phrase at a time, with the candidates' vectors."""
    with connect(index.settings.postgres_url or local.postgres(index.settings.home)) as db:
        use_our_schema(db)
        vectors = choose_vectors(db, NAME)
        assert vectors
        times, found = [], 0
        for number in random.Random(0).choices(range(titles), k=LOOK_UPS):
            phrase, start = tuple(title(number).lower().split()), time.perf_counter()
            found += len(candidates_of(db, [phrase], {}, [kb], vectors.id)[phrase])
            times.append(1000 * (time.perf_counter() - start))
    click.echo(
        f"  look-up: median {statistics.median(times):.1f} ms, mean {statistics.mean(times):.1f} ms, "
        f"95th percentile {statistics.quantiles(times, n=20)[-1]:.1f} ms; {found / LOOK_UPS:.1f} candidates a phrase"
    )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--scale", default=1.0, help="The share of the full sizes to generate.")
def main(parts: Sequence[str], scale: float) -> None:
    parts = parts or PARTS
    words, articles, pages, rows = (round(scale * full) for full in (400_000, 500_000, 400_000, 200_000))
    with Index() as index, tempfile.TemporaryDirectory() as temporary, ExitStack() as drops:
        folder = Path(temporary)
        index.list("kb")  # Starting and migrating the store is no part of a load.
        if set(parts) != {"phrases"}:
            plain, binary = vector_files(folder, words)
            load = ("-m", "literality", "load-vectors", "--vectors", NAME)
            if "vectors" in parts:
                measure("GloVe text", words, "vectors", [plain], *load)
                index.drop("vectors", NAME)
            measure("word2vec binary", words, "vectors", [binary], *load)
            drops.callback(index.drop, "vectors", NAME)
        senses = ({"phrase": title(n // 2), "text": text(n), "source": "glossary"} for n in range(2 * articles))
        kbs: dict[str, tuple[int, str, int, Callable[[], list[Path]]]] = {
            "dbpedia": (10 * articles, "triples", articles * 5 // 2, lambda: dbpedia_files(folder, articles)),
            "wiktextract": (
                pages,
                "lines",
                pages // 4,
                lambda: [save(folder / "kb", json_lines(map(wiktextract_record, range(pages))))],
            ),
            "wiktionary-xml": (pages, "pages", pages // 4, lambda: [save(folder / "kb", wiktionary_lines(pages))]),
            "jsonl": (2 * articles, "senses", articles, lambda: [save(folder / "kb", json_lines(senses))]),
        }
        for part, (count, unit, titles, generate) in kbs.items():
            if part in parts:
                measure(part, count, unit, generate(), "-m", "literality", "load-kb", "--kb", kb := f"{NAME}-{part}")
                drops.callback(index.drop, "kb", kb)
                time_look_ups(index, kb, titles)
        # Scoring would hide the reading, so these are only read.
        for path in phrase_files(folder, rows) if "phrases" in parts else ():
            measure(path.name, rows, "rows", [path], "-c", READ_PHRASES)


if __name__ == "__main__":
    main()
