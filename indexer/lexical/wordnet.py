"""WordNet in Postgres: read through NLTK once, then queried in batches."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from indexer.formats.records import Sense
from indexer.lexical import kb
from indexer.lexical.locks import loading
from indexer.progress import say
from indexer.stores.postgres import WORDS, Connection, copy_rows, require_writing, value, word_lines
from indexer.text.inflection import VERB, Lemma, Lexicon, Word, forms_of
from indexer.text.tokens import words_of_each


def ensure_wordnet(db: Connection, data_folder: Path) -> None:
    installed = "SELECT 1 FROM kb WHERE name = %s"
    if value(db, installed, [kb.WORDNET]):
        return
    require_writing(db, "WordNet")
    with loading(db):
        if not value(db, installed, [kb.WORDNET]):
            with db.transaction():
                _install(db, data_folder)


def _install(db: Connection, data_folder: Path) -> None:
    from indexer.starter.wordnet import read_wordnet

    say("Loading WordNet into Postgres, once.")
    wordnet = read_wordnet(data_folder)
    names = [name for synset in wordnet.synsets for name, _ in synset.lemmas]
    written = list({*names, *(word for _, *pair in wordnet.exceptions for word in pair)})
    tokenised = {name: " ".join(words) for name, words in zip(written, words_of_each(written), strict=True)}

    irregular, hyponyms, synsets_of = defaultdict(list), defaultdict(list), defaultdict(list)
    tag_counts: dict[tuple[str, str], int] = defaultdict(int)
    for pos, form, lemma in wordnet.exceptions:
        if " " not in tokenised[form] + tokenised[lemma]:
            irregular[tokenised[lemma], pos].append(tokenised[form])
    for synset in wordnet.synsets:
        for hypernym in synset.hypernyms:
            hyponyms[hypernym].append(synset.name)
        for name, count in synset.lemmas:
            synsets_of[tokenised[name], synset.pos].append(synset.name)
            tag_counts[tokenised[name], synset.pos] += count
    verbs = {lemma for lemma, pos in tag_counts if pos == VERB}
    forms = {key: forms_of(*key, irregular.get(key, ()), verbs) for key in tag_counts}

    synsets = (
        (
            s.name,
            s.pos,
            s.definition,
            [tokenised[name] for name, _ in s.lemmas],
            s.hypernyms,
            hyponyms[s.name],
        )
        for s in wordnet.synsets
    )
    copy_rows(db, "wordnet_synset", synsets)
    copy_rows(db, "wordnet_lemma", ((*key, tag_counts[key], forms[key], synsets_of[key]) for key in forms))
    copy_rows(db, "wordnet_form", sorted((form, *key) for key in forms for form in forms[key]))
    db.execute("ANALYZE wordnet_synset, wordnet_lemma, wordnet_form")
    senses = (
        Sense(name, synset.definition, {"synset": synset.name, "pos": synset.pos, "examples": synset.examples})
        for synset in wordnet.synsets
        for name in {tokenised[name]: name for name, _ in synset.lemmas if " " in tokenised[name]}.values()
    )
    kb.add_senses(db, kb.WORDNET, "WordNet 3.0", "", senses)


def lexicon_of(db: Connection, words: Iterable[str]) -> Lexicon:
    lexicon: dict[str, list[Lemma]] = {}
    query = f"""SELECT form, lemma, pos, tag_count, array_to_string(forms, '|')
                FROM {WORDS} JOIN wordnet_form ON form = word JOIN wordnet_lemma USING (lemma, pos)"""
    for form, lemma, pos, tag_count, forms in db.execute(query, [word_lines(words)]).fetchall():
        lexicon.setdefault(form, []).append(Lemma(lemma, pos, tag_count, forms.split("|")))
    return {form: Word(form, lemmas) for form, lemmas in lexicon.items()}


def synonyms_of(db: Connection, words: Iterable[str]) -> dict[str, list[str]]:
    """The single words that share a sense with each word, in any of its parts of speech."""
    query = f"""SELECT form, array_agg(DISTINCT synonym ORDER BY synonym)
                FROM {WORDS} JOIN wordnet_form ON form = word JOIN wordnet_lemma l USING (lemma, pos),
                     unnest(l.synsets) AS sense JOIN wordnet_synset s ON s.name = sense, unnest(s.lemmas) AS synonym
                WHERE synonym NOT IN (lemma, form) AND strpos(synonym, ' ') = 0 GROUP BY form"""
    return dict(db.execute(query, [word_lines(words)]).fetchall())


def siblings_of(db: Connection, lemmas: Iterable[str], pos: str) -> dict[str, list[str]]:
    """The single words among the hyponyms of each lemma's hypernyms, over all its senses in one part of speech."""
    query = f"""SELECT lemma, array_agg(DISTINCT sibling ORDER BY sibling)
                FROM {WORDS} JOIN wordnet_lemma l ON lemma = word AND pos = %s
                JOIN wordnet_synset sense ON sense.name = ANY(l.synsets)
                JOIN wordnet_synset above ON above.name = ANY(sense.hypernyms)
                JOIN wordnet_synset beside ON beside.name = ANY(above.hyponyms), unnest(beside.lemmas) AS sibling
                WHERE sibling <> lemma AND strpos(sibling, ' ') = 0 GROUP BY lemma"""
    return dict(db.execute(query, [word_lines(lemmas), pos]).fetchall())


def names(db: Connection, limit: int) -> list[str]:
    """A fixed sample of the entries of two or three words that WordNet writes only with capitals."""
    query = """SELECT c.phrase FROM candidate c JOIN kb_file f ON f.id = c.file_id JOIN kb k ON k.id = f.kb_id
               WHERE k.name = %s GROUP BY c.phrase
               HAVING bool_and(c.title ~ '^[A-Z][a-z]+( [A-Z][a-z]+){1,2}$') ORDER BY md5(c.phrase) LIMIT %s"""
    return [name for (name,) in db.execute(query, [kb.WORDNET, limit])]
