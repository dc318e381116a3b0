"""Time each corpus reader on a large input, made from real text. No server is needed.

    python benchmarks/corpus_readers.py DATA [--scale 0.1] [--only FORMAT]

DATA holds corpus/wikipedia-01.jsonl.zst, and formats/mediawiki/enwiki-excerpt.xml, whose pages are repeated, since
real markup is what costs. Each reader runs in a process of its own, on an uncompressed file. Speeds are by CPU time.
"""

import csv
import html
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import orjson
import psutil
from xopen import xopen

from indexer.formats.corpus.language import check_language, in_language
from indexer.formats.corpus.recognition import format_of, read_documents
from indexer.formats.records import Document
from indexer.formats.source import open_source

Article = dict[str, str]
Writer = Callable[[Path, Iterable[Article]], None]

TOKEN = re.compile(r"\w+(?=n't)|n't|'s\b|\w+|\S")
MENU = [f"Section {number}" for number in range(60)]


def articles(data: Path, words: int) -> Iterator[Article]:
    with xopen(data / "corpus/wikipedia-01.jsonl.zst", "rb") as file:
        for line in file:
            yield (article := orjson.loads(line))
            if (words := words - article["text"].count(" ")) <= 0:
                return


def each(render: Callable[[Article], str]) -> Writer:
    def write(path: Path, source: Iterable[Article]) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(map(render, source))

    return write


def sentences(article: Article) -> Iterator[list[str]]:
    return filter(None, map(TOKEN.findall, re.split(r"(?<=[.!?])\s+|\n", article["text"])))


def as_vertical(article: Article) -> str:
    lines = ("".join(f"{token}\tNN\t{token.lower()}\n" for token in tokens) for tokens in sentences(article))
    return f'<text id="{article["id"]}">\n' + "".join(f"<s>\n{each}</s>\n" for each in lines) + "</text>\n"


def as_conllu(article: Article) -> str:
    row = "{0}\t{1}\t{1}\tNOUN\tNN\tNumber=Sing\t0\tdep\t_\t_\n"
    blocks = ("".join(row.format(*token) for token in enumerate(tokens, 1)) + "\n" for tokens in sentences(article))
    return f"# newdoc id = {article['id']}\n{''.join(blocks)}"


def as_record(kind: str, article: Article, block: str) -> str:
    headers = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/{article['id']}\r\n"
    return f"{headers}Content-Length: {len(block.encode())}\r\n\r\n{block}\r\n\r\n"


def as_html(article: Article) -> str:
    """With menus, a script, and a link every few words."""
    menu = "<ul>" + "".join(f'<li class="item"><a href="/{name}">{name}</a></li>' for name in MENU) + "</ul>"
    linked = re.sub(r" ([A-Z]\w+)", r' <a href="/wiki/\1" title="\1">\1</a>', html.escape(article["text"]))
    main = "".join(f"<div><p>{paragraph}</p></div>" for paragraph in linked.split("\n"))
    head = f"<!DOCTYPE html><title>{html.escape(article['title'])}</title><script>{'var x = 1;' * 1000}</script>"
    return f"{head}<body><nav>{menu}</nav><div><div>{main}</div></div><footer>{menu}</footer>"


def as_response(article: Article) -> str:
    return as_record("response", article, f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{as_html(article)}")


def write_html(path: Path, source: Iterable[Article]) -> None:
    path.mkdir()
    for article in source:
        (path / f"{article['id']}.html").write_text(as_html(article), "utf-8")


def write_table(delimiter: str, path: Path, source: Iterable[Article]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["id", "title", "text"], delimiter=delimiter)
        table.writeheader()
        table.writerows(source)


def write_parquet(path: Path, source: Iterable[Article]) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(source)), path)


def write_dump(data: Path, path: Path, source: Iterable[Article]) -> None:
    head, *pages = (data / "formats/mediawiki/enwiki-excerpt.xml").read_text("utf-8").split("<page>")
    real = cycle(page.partition("</page>")[0] for page in pages)
    with path.open("w", encoding="utf-8") as file:
        file.write(head)
        room = 0
        for article in source:
            room += 2 * len(article["text"])  # about half of a dump is markup
            while room > 0:
                room -= file.write(f"<page>{next(real)}</page>\n")
        file.write("</mediawiki>\n")


def inputs(data: Path) -> dict[str, tuple[int, Writer]]:
    """Each format's words, and how it is written."""
    as_wet = each(lambda a: as_record("conversion", a, "\n".join([a["title"], *MENU, a["text"]])))
    return {
        "text": (10_000_000, each(lambda article: article["text"] + "\n\n")),
        "jsonl": (10_000_000, each(lambda article: orjson.dumps(article).decode() + "\n")),
        "csv": (10_000_000, partial(write_table, ",")),
        "tsv": (10_000_000, partial(write_table, "\t")),
        "parquet": (10_000_000, write_parquet),
        "warc": (10_000_000, each(as_response)),
        "html": (5_000_000, write_html),
        "wet": (10_000_000, as_wet),
        "wet --language en": (10_000_000, as_wet),
        "mediawiki": (10_000_000, partial(write_dump, data)),
        "wikiextractor": (10_000_000, each('<doc id="{id}" title="{title}">\n{title}\n\n{text}\n</doc>\n'.format_map)),
        "vertical": (5_000_000, each(as_vertical)),
        "conllu": (5_000_000, each(as_conllu)),
    }


def read(paths: list[Path], name: str) -> tuple[int, float]:
    """The words of these files, and the CPU seconds that reading them takes."""
    expected, _, language = name.partition(" --language ")
    if language:
        check_language(language)  # which loads its model
    words, start = 0, time.process_time()
    for path in paths:
        with open_source(path, None) as source:
            known = format_of(source)
            assert known.name == expected, known.name
            records = read_documents(source, known)
            for record in in_language(records, language) if language else records:
                if isinstance(record, Document):
                    words += sum(chunk.count(" ") + chunk.count("\n") for chunk in record.text)
    return words, time.process_time() - start


def measured(work: Callable[[], Any]) -> tuple[Any, int]:
    """What `work` returns in a new process, and that one's peak memory in bytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        future, peak = pool.submit(work), 0
        while not future.done():
            with suppress(psutil.Error):
                peak = max([peak, *(child.memory_info().rss for child in psutil.Process().children())])
            time.sleep(0.02)
        return future.result(), peak


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--scale", default=1.0, help="Make the inputs this much smaller.")
@click.option("--only", multiple=True, help="A format to time; repeat for more.")
def main(data: Path, scale: float, only: tuple[str, ...]) -> None:
    print("| Format | Input, MB | Words | Words a second | Peak memory, MB |\n|---|---:|---:|---:|---:|")
    for name, (wanted, write) in inputs(data).items():
        if only and name not in only:
            continue
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "input"), articles(data, int(scale * wanted)))
            paths = sorted(path.iterdir()) if path.is_dir() else [path]
            (words, seconds), peak = measured(partial(read, paths, name))
            size = sum(file.stat().st_size for file in paths)
        print(f"| {name} | {size / 1e6:,.0f} | {words:,} | {words / seconds:,.0f} | {peak / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
