"""Knowledge bases: the candidates, senses or entities, that a phrase may stand for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from indexer.errors import InputError, PartialLoadError
from indexer.fingerprints import digest_of, ledger_path
from indexer.formats.files import stem
from indexer.formats.kb import read_kb
from indexer.formats.records import Sense
from indexer.lexical.vectors import LOADING_LOCK, Vector, embed_candidates, unpack
from indexer.names import checked_name, unknown
from indexer.skips import SkipCounter
from indexer.stores.postgres import WORDS, Connection, copy_rows, listed, locked, value
from indexer.text.inflection import Lexicon, inflect
from indexer.text.phrases import MAX_CHARACTERS, Phrase, dictionary_form, split_phrases
from indexer.text.tokens import words_of_each

WORDNET = "wordnet"
_BATCH = 2_000


@dataclass(frozen=True)
class Candidate:
    kb: str
    title: str
    text: str
    words: list[str]  # of the text, less the title
    fields: dict[str, Any]
    vector: Vector | None = field(repr=False, compare=False)  # None if none of its words has one


@dataclass
class KbSummary:
    kbs: list[str] = field(default_factory=list)
    candidates: int = 0
    unchanged: int = 0  # files that were loaded already
    skipped_records: int = 0


def load_kb(db: Connection, files: Sequence[Path], name: str | None, encoding: str | None) -> KbSummary:
    """Each file is loaded whole or not at all, and replaces what the same path gave before."""
    summary, failures = KbSummary(), []
    for path in files:
        try:
            kb, digest = checked_name(name or stem(path), "KB"), digest_of(path)
            if kb == WORDNET:
                raise InputError(f"The KB {WORDNET!r} is built in. Give {path} another name with --kb.")
            skips = SkipCounter(path)
            with locked(db, LOADING_LOCK), db.transaction():
                added = add_senses(db, kb, ledger_path(path), digest, skips.sift(read_kb(path, encoding=encoding)))
        except InputError as error:
            failures.append(str(error))
            continue
        summary.kbs = list(dict.fromkeys([*summary.kbs, kb]))
        summary.candidates += added
        summary.unchanged += not added
        summary.skipped_records += skips.count
    if failures:
        raise PartialLoadError(failures, summary)
    return summary


def add_senses(db: Connection, kb: str, path: str, digest: str, senses: Iterable[Sense]) -> int:
    """Call inside a transaction, with the loading lock. Returns how many candidates were added."""
    db.execute("INSERT INTO kb (name) VALUES (%s) ON CONFLICT DO NOTHING", [kb])
    kb_id = value(db, "SELECT id FROM kb WHERE name = %s", [kb])
    _delete_files(db, "kb_id = %s AND path = %s AND digest <> %s", [kb_id, path, digest])
    if same := db.execute("SELECT id, path FROM kb_file WHERE kb_id = %s AND digest = %s", [kb_id, digest]).fetchone():
        if not Path(same[1]).exists():  # it moved, and was not copied
            db.execute("UPDATE kb_file SET path = %s WHERE id = %s", [path, same[0]])
        return 0
    file = value(
        db,
        "INSERT INTO kb_file (kb_id, path, digest) VALUES (%s, %s, %s) RETURNING id",
        [kb_id, path, digest],
    )
    added = copy_rows(db, "candidate (file_id, phrase, title, text, words, fields)", _rows(file, iter(senses)))
    if not added:
        raise InputError(f'{path} holds no senses. Each line needs a "phrase" and its "text".')
    db.execute("UPDATE kb_file SET candidates = %s WHERE id = %s", [added, file])
    db.execute("ANALYZE candidate")
    embed_candidates(db, file=file)
    return added


def _rows(file: int, senses: Iterator[Sense]) -> Iterator[tuple[Any, ...]]:
    while batch := list(islice(senses, _BATCH)):
        titles = split_phrases([sense.phrase[:MAX_CHARACTERS] for sense in batch])
        for sense, title, words in zip(batch, titles, words_of_each([sense.text for sense in batch]), strict=True):
            untitled = f" {' '.join(words)} ".replace(f" {' '.join(title)} ", " ").strip()
            yield (
                file,
                dictionary_form(title),
                sense.phrase,
                sense.text,
                untitled,
                orjson.dumps(sense.fields).decode(),
            )


def drop_kb(db: Connection, name: str) -> None:
    if name == WORDNET:
        raise InputError("WordNet is built in and cannot be dropped. To score without its senses, use --kb or --no-kb.")
    with locked(db, LOADING_LOCK), db.transaction():
        choose_kbs(db, [name])
        _delete_files(db, "kb_id = (SELECT id FROM kb WHERE name = %s)", [name])
        db.execute("DELETE FROM kb WHERE name = %s", [name])


def _delete_files(db: Connection, condition: str, parameters: Sequence[Any]) -> None:
    db.execute(
        f"""WITH files AS (DELETE FROM kb_file WHERE {condition} RETURNING id),
                 gone AS (DELETE FROM candidate WHERE file_id IN (SELECT id FROM files) RETURNING id)
            DELETE FROM candidate_vector WHERE candidate_id IN (SELECT id FROM gone)""",
        parameters,
    )


def choose_kbs(db: Connection, wanted: Sequence[str] | None) -> tuple[str, ...]:
    names = [name for (name,) in db.execute("SELECT name FROM kb")]
    for name in wanted or ():
        if name not in names:
            raise unknown(name, "KB", sorted(names))
    return tuple(sorted(set(names if wanted is None else wanted)))


def candidates_of(
    db: Connection, phrases: Iterable[Phrase], lexicon: Lexicon, kbs: Sequence[str], vector_set: int | None
) -> Mapping[Phrase, list[Candidate]]:
    """The candidates listed under each phrase, as it stands or with any one word inflected."""
    titles = {
        phrase: {
            dictionary_form((*phrase[:position], form, *phrase[position + 1 :]))
            for position, forms in enumerate(inflect(phrase, lexicon))
            for form in forms
        }
        for phrase in phrases
    }
    rows = db.execute(
        f"""SELECT c.phrase, k.name, c.title, c.text, c.words, c.fields, vector_send(v.vector)
            FROM {WORDS} JOIN candidate c ON c.phrase = word
            JOIN kb_file f ON f.id = c.file_id JOIN kb k ON k.id = f.kb_id
            LEFT JOIN candidate_vector v ON v.candidate_id = c.id AND v.set_id = %s
            WHERE k.name = ANY(%s) ORDER BY k.name, c.id""",
        [listed(set().union(*titles.values())), vector_set, list(kbs)],
        binary=True,
    )
    by_title: dict[str, list[Candidate]] = {}
    for key, kb, title, text, words, fields, vector in rows:
        by_title.setdefault(key, []).append(
            Candidate(kb, title, text, words.split(), fields, unpack(vector, 1)[0] if vector else None)
        )
    return {
        phrase: [found for key in sorted(keys) for found in by_title.get(key, ())] for phrase, keys in titles.items()
    }
