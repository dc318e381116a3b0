"""Time the example analyses on made-up results, in a scratch database of the local Postgres that is then dropped.

    python benchmarks/sql_analyses.py [--scores N] [--phrases N] [--occurrences N]

The results go in through the calls that commands save with. Nothing is vacuumed or analysed before the first timing,
not even by autovacuum, so that is the worst case. Run nothing else meanwhile.
"""

import itertools
import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import psutil

from indexer import local
from indexer.home import home_folder
from indexer.stores.postgres import Connection, connect, copy_rows, use_our_schema, value
from indexer.stores.queries import analyses
from literality import Index

METHODS = ("blend", "skim")
CORPORA = ("wikipedia", "news")
BATCH = 200  # as the scorer saves
SAMPLE = 200
chance = random.Random(0)
WORDS = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(20_000)]
TEXT = " ".join(chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=500_000))
OTHERS = {
    "(all of runs)": "SELECT * FROM runs",
    "(one phrase's scores)": "SELECT * FROM scores WHERE phrase = (SELECT max(phrase) FROM phrases)",
    "(mean of all scores)": "SELECT method, avg(score) FROM scores GROUP BY method",
    "(mean of all occurrences)": "SELECT corpus, method, avg(score) FROM scored_occurrences GROUP BY 1, 2",
}


def text(characters: int) -> str:
    start = chance.randrange(len(TEXT) - characters)
    return TEXT[start : start + characters]


def setup(method: str) -> dict[str, Any]:
    return {"method": method, "corpus": CORPORA[0], "kbs": ["wordnet"], "vectors": None, "parameters": {"window": 20}}


def outcome(usual: float) -> dict[str, Any]:
    score = round(min(1, max(0, chance.gauss(usual, 0.2))), 4)
    reading = "literal" if score > 0.5 else "idiomatic"
    return {"score": score, "reading": reading, "confidence": max(score, 1 - score), "reason": None}


def save_scores(index: Index, phrases: dict[str, float], count: int) -> None:
    """Each pair by both methods. A few phrases have tens of thousands of scenarios, and most have a few."""
    evidence = {"scenario": 20, "occurrences": 300, "windows": 300, "perturbations": 4, "candidates": 2}
    skewed = chance.choices([*phrases], [1 / rank for rank in range(1, len(phrases) + 1)], k=count // 2)
    asked = sorted([*phrases, *skewed][: count // 2])
    for start in range(0, len(asked), BATCH):
        pairs = [
            {"phrase": phrase, "scenario": f"{text(60)} {phrase} {text(60)}", "evidence": evidence}
            for phrase in asked[start : start + BATCH]
        ]
        for method in METHODS:
            index.save_scores(method, [pair | setup(method) | outcome(phrases[str(pair["phrase"])]) for pair in pairs])


def save_studies(index: Index, phrases: dict[str, float], count: int) -> None:
    for phrase, corpus in itertools.islice(itertools.product(phrases, CORPORA), count // SAMPLE):
        usual = chance.random()
        rows = (
            {"left": text(120), "match": phrase + "s" * (number % 2), "right": text(120), **outcome(usual)}
            | {"document": str(number), "title": text(20), "fields": {"year": 1990 + number % 30}}
            for number in range(SAMPLE)
        )
        index.save_study("study", setup("blend"), rows, phrase=phrase, corpus=corpus, occurrences=900, words=10**8)


def save_the_rest(index: Index, db: Connection, phrases: list[str]) -> None:
    """Discoveries; and, straight into their tables, a KB and the counts that scoring leaves behind."""
    found = ({"phrase": phrase, "kind": "idiom", "frequency": 9, "example": text(120)} for phrase in phrases[:5000])
    index.save_discoveries("discover", setup("skim"), found, corpus=CORPORA[0])
    db.execute(
        f"""INSERT INTO corpus (name, search_index, tokeniser_version, mapping_version, window_words, words)
            VALUES ('{CORPORA[0]}', 'none', 0, 0, 20, 1e8);
            INSERT INTO kb (name) VALUES ('senses');
            INSERT INTO kb_file (kb_id, path, digest) VALUES (1, '', '')"""
    )
    senses = ((1, phrase, phrase, text(60), "", "{}") for phrase in phrases[::2])
    copy_rows(db, "candidate (file_id, phrase, title, text, words, fields)", senses)
    db.execute("ANALYZE kb, kb_file, candidate")  # as load-kb does
    copy_rows(db, "phrase_count", ((1, 0, phrase, 10**6 // rank) for rank, phrase in enumerate(phrases, 1)))
    copy_rows(
        db,
        "perturbation_count (corpus_id, state, phrase, rank, perturbation, word, synonym, frequency)",
        ((1, 0, phrase, rank, text(14), "a", "b", 9 // rank) for phrase in phrases[:2000] for rank in range(1, 101)),
    )


def time_queries(index: Index) -> dict[str, str]:
    """The CPU is that of the query's own server process, without its parallel workers."""
    timings = {}
    for name, query in {**{analysis.name: analysis.query for analysis in analyses()}, **OTHERS}.items():
        server = psutil.Process(index.sql("SELECT pg_backend_pid() AS pid")[0]["pid"])
        start, used = time.perf_counter(), sum(server.cpu_times()[:2])
        rows = len(index.sql(query))
        timings[name] = f"{time.perf_counter() - start:6.2f} {sum(server.cpu_times()[:2]) - used:6.2f} {rows:5}"
    return timings


@contextmanager
def scratch_database(keep: bool) -> Iterator[str]:
    home, name = home_folder(None), f"benchmark_{uuid.uuid4().hex}"
    with connect(local.postgres(home)) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield local.postgres(home, name)
        finally:
            if keep:
                click.echo(f"Kept the database {name}.")
            else:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@click.command()
@click.option("--scores", default=1_000_000, show_default=True)
@click.option("--phrases", default=20_000, show_default=True)
@click.option("--occurrences", default=200_000, show_default=True)
@click.option("--keep", is_flag=True, help="Keep the database, to look at plans.")
def main(scores: int, phrases: int, occurrences: int, keep: bool) -> None:
    usual = {" ".join(chance.sample(WORDS[:5000], chance.randint(2, 3))): chance.random() for _ in range(phrases)}
    with scratch_database(keep) as url, Index(postgres_url=url) as index, connect(url) as db:
        index.list("run")  # which sets the schema up
        use_our_schema(db)
        for (table,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'literality'").fetchall():
            db.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        for table, save, count in (("score", save_scores, scores), ("occurrence", save_studies, occurrences)):
            start = time.perf_counter()
            save(index, usual, count)
            size = value(db, "SELECT pg_total_relation_size(%s)", [table])
            click.echo(f"{count:,} {table}s: made and saved in {time.perf_counter() - start:.0f} s, {size >> 20} MB")
        save_the_rest(index, db, [*usual])
        fresh = time_queries(index)
        db.execute("VACUUM ANALYZE")
        settled = time_queries(index)
    click.echo(f"\n{'':26}{'Right after saving':>19}   {'After VACUUM ANALYZE':>19}")
    click.echo(f"{'':26}{'     s  CPU s  rows   ' * 2}")
    for name in fresh:
        click.echo(f"{name:26}{fresh[name]}   {settled[name]}")


if __name__ == "__main__":
    main()
