"""The phrases that KBs have entries for."""

from collections.abc import Iterable, Sequence

from indexer.stores.postgres import WORDS, Connection, value, word_lines
from indexer.text.phrases import Phrase, unspell


def dictionary_phrases(db: Connection, kbs: Sequence[str]) -> list[Phrase]:
    """Those with senses. A word such as "in-house" is none, though the tokeniser parts it."""
    query = """SELECT DISTINCT c.phrase FROM candidate c JOIN kb_file f ON f.id = c.file_id JOIN kb k ON k.id = f.kb_id
               WHERE k.name = ANY(%s) AND c.title ~ '[ _]'"""
    return [unspell(phrase) for (phrase,) in db.execute(query, [list(kbs)]).fetchall()]


def titles_among(db: Connection, kbs: Sequence[str], spellings: Iterable[str]) -> list[Phrase]:
    """Those of these that name a resource. DBpedia has too many to list. Without it, `spellings` is not read."""
    ids = "SELECT array_agg(k.id) FROM kb k JOIN kb_file f ON f.kb_id = k.id WHERE k.name = ANY(%s) AND f.facts > 0"
    if not (linked := value(db, ids, [list(kbs)])):
        return []
    query = f"SELECT word FROM {WORDS} WHERE EXISTS (SELECT FROM fact WHERE phrase = word AND kb_id = ANY(%s))"
    return [unspell(phrase) for (phrase,) in db.execute(query, [word_lines(set(spellings)), linked]).fetchall()]
