"""Making a corpus's co-occurrence counts, once for each state and window."""

from collections import Counter
from itertools import chain

import numpy as np

from indexer.cooccurrence.counting import count_rows
from indexer.cooccurrence.matrix import find_matrix
from indexer.corpus.corpora import existing_corpus
from indexer.corpus.locks import writing
from indexer.corpus.reader import CorpusReader
from indexer.errors import StoreError
from indexer.lexical.wordnet import lexicon_of
from indexer.progress import progress_bar, say
from indexer.stores.postgres import Connection, can_write, value
from indexer.stores.search import SearchServer
from indexer.tallies.packing import pack
from indexer.text.function_words import STOP_WORDS
from indexer.text.inflection import lemma_of

DEFAULT_WINDOW = 5
# The vocabulary is held in memory, so only this many of the most frequent written forms are counted.
MAX_FORMS = 500_000


def ensure_matrix(db: Connection, search: SearchServer, name: str, window: int) -> None:
    """WordNet must be loaded."""
    if find_matrix(db, existing_corpus(db, name), window):
        return
    if not can_write(db):
        repair = "run `literality upgrade`" if window == DEFAULT_WINDOW else "score one phrase with this window"
        raise StoreError(
            f"Corpus {name!r} has no co-occurrence counts for a window of {window} yet, and this role can only "
            f"read. Ask the stores' owner to {repair}."
        )
    # Under this lock the corpus stands still, and whoever else wants the counts waits for these.
    with writing(db, name):
        corpus = existing_corpus(db, name)
        if not find_matrix(db, corpus, window):
            say(f"Counting co-occurrences in the {corpus.words:,} words of corpus {name!r}, once.")
            with db.transaction():
                _build(db, CorpusReader(db, search, corpus), window)
            db.execute("ANALYZE cooccurrence_row")


def _build(db: Connection, reader: CorpusReader, window: int) -> None:
    lemmas, numbers = _vocabulary(db, reader.commonest_words(MAX_FORMS))
    frequencies = np.array(list(lemmas.values()), np.int64)
    totals = np.zeros_like(frequencies)
    key = [reader.corpus.id, reader.corpus.state, window]
    query = """INSERT INTO cooccurrence (corpus_id, state, window_words, frequencies, totals)
               VALUES (%s, %s, %s, '', '') RETURNING id"""
    matrix = value(db, query, key)
    rows = count_rows(reader.passages(), numbers, frequencies, window)
    first = next(rows)  # the whole corpus is read for this one, so its bar ends before the next begins
    with (
        progress_bar("Storing co-occurrences", total=int(frequencies.sum()), unit=" words") as bar,
        db.cursor().copy("COPY cooccurrence_row FROM STDIN (FORMAT binary)") as copy,
    ):
        copy.set_types(["bigint", "integer", "text", "bytea"])
        for number, (lemma, (columns, counts)) in enumerate(zip(lemmas, chain([first], rows), strict=True)):
            copy.write_row((matrix, number, lemma, pack(columns, counts)))
            totals[number] = counts.sum()
            bar.update(lemmas[lemma])
    contexts = len(lemmas.keys() - STOP_WORDS)
    db.execute(
        "UPDATE cooccurrence SET frequencies = %b, totals = %b WHERE id = %s",
        [*(each[:contexts].astype("<i8").tobytes() for each in (frequencies, totals)), matrix],
    )


def _vocabulary(db: Connection, forms: dict[str, int]) -> tuple[dict[str, int], dict[str, int]]:
    """Each lemma's frequency, in the order of their numbers, and the number of each written form's lemma."""
    lexicon = lexicon_of(db, forms)
    lemmatised = {form: lemma_of(form, lexicon) for form in forms}
    frequencies: Counter[str] = Counter()
    for form, lemma in lemmatised.items():
        frequencies[lemma] += forms[form]
    ranked = sorted(frequencies, key=lambda lemma: (lemma in STOP_WORDS, -frequencies[lemma], lemma))
    numbers = {lemma: number for number, lemma in enumerate(ranked)}
    return {lemma: frequencies[lemma] for lemma in ranked}, {form: numbers[lemmatised[form]] for form in forms}
