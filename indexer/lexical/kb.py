"""Knowledge bases: the candidates, senses or entities, that a phrase may stand for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from psycopg import Rollback
from xxhash import xxh3_128

from indexer.errors import InputError, PartialLoadError
from indexer.formats.files import stem
from indexer.formats.fingerprints import digest_of, ledger_path
from indexer.formats.kb import kb_format, read_kb
from indexer.formats.kb.entries import Entry, Fact
from indexer.formats.records import Sense, Skipped
from indexer.formats.skips import SkipCounter
from indexer.lexical import kb_rows
from indexer.lexical.copying import background_copy, batches
from indexer.lexical.locks import loading
from indexer.lexical.vectors import Vector, unpack
from indexer.names import checked_name, unknown
from indexer.stores.postgres import Connection, value, word_lines
from indexer.text.inflection import Lexicon, inflect
from indexer.text.phrases import Phrase, dictionary_form

WORDNET = "wordnet"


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
    candidates: int = 0  # DBpedia's files complete one another, so all of a KB that they changed are counted
    facts: int = 0  # the DBpedia triples that were of use
    unchanged: int = 0  # files that were loaded already
    skipped_records: int = 0
    skipped_at: list[str] = field(default_factory=list)  # the first few of each file, as FILE:LINE


@dataclass(frozen=True)
class _Added:
    file: int
    senses: int
    facts: int
    skips: SkipCounter


def load_kb(
    db: Connection, files: Sequence[Path], name: str | None, *, format: str | None, encoding: str | None, language: str
) -> KbSummary:
    """Each file is loaded whole or not at all, and replaces what the same path gave before."""
    summary, failures = KbSummary(), []
    for path in files:
        try:
            _load_file(db, path, name, format, encoding, language, summary)
        except InputError as error:
            failures.append(str(error))
    summary.candidates += _count_resources(db)
    if failures:
        raise PartialLoadError(failures, summary)
    return summary


def _load_file(
    db: Connection,
    path: Path,
    name: str | None,
    format: str | None,
    encoding: str | None,
    language: str,
    summary: KbSummary,
) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save its content to one, and load that.")
    chosen = kb_format(path, format, encoding)
    kb = checked_name(name or chosen.kb or stem(path), "KB")
    if kb == WORDNET:
        raise InputError(f"The KB {WORDNET!r} is built in. Give {path} another name with --kb.")
    # The same bytes, read in another way, are other contents.
    reading = "".join(f" {each.lower()}" for each in (encoding, language * (chosen.name == "dbpedia")) if each)
    place, content, added = ledger_path(path), xxh3_128(), None
    entries = read_kb(path, format=chosen.name, encoding=encoding, language=language, on_content=content.update)
    with loading(db), db.transaction():
        kb_id = _ensure_kb(db, kb)
        before = value(db, "SELECT digest FROM kb_file WHERE kb_id = %s AND path = %s", [kb_id, place])
        # A new path is hashed as it is loaded, because decompressing bzip2 twice would take a third longer.
        if before is None or before != digest_of(path) + reading:
            _delete_files(db, "kb_id = %s AND path = %s", [kb_id, place])
            with db.transaction():
                added = _add(db, kb, kb_id, place, entries, SkipCounter(path))
                if not added.senses and not added.facts:
                    raise InputError(f"{path} holds nothing that a KB can use. {chosen.repair}")
                if twin := _twin(db, kb_id, digest := content.hexdigest() + reading):
                    raise Rollback
                db.execute("UPDATE kb_file SET digest = %s WHERE id = %s", [digest, added.file])
            if twin:
                added = None
                if not Path(twin).exists():  # it moved, and was not copied
                    db.execute("UPDATE kb_file SET path = %s WHERE kb_id = %s AND path = %s", [place, kb_id, twin])
    summary.kbs = list(dict.fromkeys([*summary.kbs, kb]))
    summary.unchanged += not added
    if added:
        summary.candidates += added.senses
        summary.facts += added.facts
        summary.skipped_records += added.skips.count
        summary.skipped_at += added.skips.first


def add_senses(db: Connection, kb: str, path: str, digest: str, senses: Iterable[Sense]) -> None:
    """Call inside a transaction, with the loading lock."""
    added = _add(db, kb, _ensure_kb(db, kb), path, senses, SkipCounter(path))
    db.execute("UPDATE kb_file SET digest = %s WHERE id = %s", [digest, added.file])


def _ensure_kb(db: Connection, name: str) -> int:
    db.execute("INSERT INTO kb (name) VALUES (%s) ON CONFLICT DO NOTHING", [name])
    return value(db, "SELECT id FROM kb WHERE name = %s", [name])


def _twin(db: Connection, kb_id: int, digest: str) -> str | None:
    """The path from which the KB has these contents already."""
    return value(db, "SELECT path FROM kb_file WHERE kb_id = %s AND digest = %s", [kb_id, digest])


def _add(
    db: Connection, kb: str, kb_id: int, path: str, entries: Iterable[Entry | Skipped], skips: SkipCounter
) -> _Added:
    """Enter a file, as yet without its digest, and its entries."""
    file = value(db, "INSERT INTO kb_file (kb_id, path, digest) VALUES (%s, %s, '') RETURNING id", [kb_id, path])
    senses = facts = 0
    with background_copy(db) as copy:
        for batch in batches(entries, kb_rows.size_of, copy, skips, ("file_id", file)):
            triples = [entry for entry in batch if isinstance(entry, Fact)]
            others = [entry for entry in batch if not isinstance(entry, Fact)]
            copy(kb_rows.FACTS, kb_rows.fact_rows(kb, kb_id, file, triples))
            copy(kb_rows.SENSES, kb_rows.sense_rows(file, others))
            facts += len(triples)
            senses += sum(isinstance(entry, Sense) or bool(entry.sense.text) for entry in others)
    db.execute("UPDATE kb_file SET candidates = %s, facts = %s WHERE id = %s", [senses, facts, file])
    db.execute("ANALYZE kb, kb_file, " + ("fact (kb_id, resource, target, phrase)" if facts else "candidate"))
    _outdate(db, kb_id, resources=bool(facts))
    return _Added(file, senses, facts, skips)


def _outdate(db: Connection, kb_id: int, *, resources: bool) -> None:
    db.execute("DELETE FROM candidate_vector")
    if resources:
        db.execute("UPDATE kb SET resources = NULL WHERE id = %s", [kb_id])


def _count_resources(db: Connection) -> int:
    """Count the candidates of the KBs whose facts changed. It reads them all, so it is done once for many files."""
    with loading(db), db.transaction():
        db.execute("SET LOCAL work_mem = '128MB'")
        query = "SELECT count(*) FROM resource WHERE kb_id = %s"
        changed = db.execute("SELECT id FROM kb WHERE resources IS NULL").fetchall()
        counts = [(value(db, query, [kb_id]), kb_id) for (kb_id,) in changed]
        db.cursor().executemany("UPDATE kb SET resources = %s WHERE id = %s", counts)
    return sum(count for count, _ in counts)


def drop_kb(db: Connection, name: str) -> None:
    if name == WORDNET:
        raise InputError("WordNet is built in and cannot be dropped. To score without its senses, use --kb or --no-kb.")
    with loading(db), db.transaction():
        choose_kbs(db, [name])
        _delete_files(db, "kb_id = (SELECT id FROM kb WHERE name = %s)", [name])
        db.execute("DELETE FROM kb WHERE name = %s", [name])


def _delete_files(db: Connection, condition: str, parameters: Sequence[Any]) -> None:
    gone = db.execute(f"DELETE FROM kb_file WHERE {condition} RETURNING id, kb_id, facts > 0", parameters).fetchall()
    # Facts have no index by file, which would slow every load; so each table is gone through once, and only if need be.
    for table, of_facts in (("candidate", False), ("fact", True)):
        if files := [file for file, _, has_facts in gone if has_facts == of_facts]:
            db.execute(f"DELETE FROM {table} WHERE file_id = ANY(%s)", [files])
            _outdate(db, gone[0][1], resources=of_facts)


def choose_kbs(db: Connection, wanted: Sequence[str] | None) -> tuple[str, ...]:
    names = [name for (name,) in db.execute("SELECT name FROM kb")]
    for name in wanted or ():
        if name not in names:
            raise unknown(name, "KB", sorted(names))
    return tuple(sorted(set(names if wanted is None else wanted)))


def candidates_of(
    db: Connection, phrases: Iterable[Phrase], lexicon: Lexicon, kbs: Sequence[str], vector_set: int | None
) -> Mapping[Phrase, list[Candidate]]:
    """The candidates that each phrase leads to, as it stands or with any one word inflected."""
    titles = {
        phrase: {
            dictionary_form((*phrase[:position], form, *phrase[position + 1 :]))
            for position, forms in enumerate(inflect(phrase, lexicon))
            for form in forms
        }
        for phrase in phrases
    }
    rows = db.execute(
        """SELECT phrase, id, kb, title, text, words, fields,
                  CASE WHEN %(set)s::bigint IS NOT NULL THEN vector_send(mean_vector(words, %(set)s)) END
           FROM listed_candidate
           WHERE phrase = ANY(string_to_array(%(titles)s, E'\\n')) AND kb = ANY(%(kbs)s)
           ORDER BY kb, greatest(id, 0), title COLLATE "C", id""",  # senses in their file's order, resources by title
        {"titles": word_lines(set().union(*titles.values())), "set": vector_set, "kbs": list(kbs)},
        binary=True,
    )
    by_title: dict[str, dict[int, Candidate]] = {}
    for key, number, kb, title, text, words, fields, vector in rows:
        mean = unpack(vector, 1)[0] if vector else None
        by_title.setdefault(key, {})[number] = Candidate(kb, title, text, words.split(), fields, mean)
    # "hot dogs" may redirect to "hot dog", whose candidates are then reached twice.
    return {
        phrase: list({n: found for key in sorted(keys) for n, found in by_title.get(key, {}).items()}.values())
        for phrase, keys in titles.items()
    }
