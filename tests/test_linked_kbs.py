"""DBpedia and Wiktionary in the store: what a phrase leads to, however the files came."""

import random
from pathlib import Path

import psycopg
import pytest

from indexer.lexical.kb import candidates_of
from indexer.stores.migrate import migrate_to
from literality import Index, PartialLoadError, Scorer

FORMATS = Path(__file__).parents[2] / "shared/data/formats"
PREDICATES = {
    "label": "http://www.w3.org/2000/01/rdf-schema#label",
    "comment": "http://www.w3.org/2000/01/rdf-schema#comment",
    "name": "http://xmlns.com/foaf/0.1/name",
    "type": "http://www.w3.org/1999/02/22-rdf-syntax-ns#type",
    "abstract": "http://dbpedia.org/ontology/abstract",
    "redirect": "http://dbpedia.org/ontology/wikiPageRedirects",
    "lists": "http://dbpedia.org/ontology/wikiPageDisambiguates",
}
GRAPH = [
    ("Heavy_metal", "label", "Heavy metal"),
    ("Heavy_metal", "abstract", "Heavy metal may refer to:"),
    ("Heavy_metal", "lists", "Metal_music"),
    ("Heavy_metal", "lists", "Toxic_metal"),
    ("Heavy_metal", "lists", "Unknown_page"),
    ("Metal_music", "redirect", "Heavy_metal_music"),
    ("Metal_music", "label", "Metal music"),
    ("Loud_rock", "redirect", "Metal_music"),
    ("Heavy_metal_music", "label", "Heavy metal music"),
    ("Heavy_metal_music", "comment", "Short."),
    ("Heavy_metal_music", "abstract", "Heavy metal music has a guitar."),
    ("Heavy_metal_music", "type", "MusicGenre"),
    ("Heavy_metal_music", "type", "Genre"),
    ("Toxic_metal", "comment", "Found in a river."),
    ("Toxic_metals", "redirect", "Toxic_metal"),
    ("Heavy_Metal_(film)", "label", "Heavy Metal (film)"),
    ("Heavy_Metal_%28film%29", "name", "Métal hurlant"),
    ("Caf%C3%A9_film", "redirect", "Heavy_Metal_(film)"),
    ("Coffee_film", "redirect", "Café_film"),
    ("Loop_one", "redirect", "Loop_two"),
    ("Loop_two", "redirect", "Loop_one"),
]
MEANINGS = ["Heavy Metal (film)", "Heavy metal music", "Toxic metal"]


def triples(facts):
    def term(property, value):
        if property == "type":
            return f"<http://dbpedia.org/ontology/{value}>"
        return f"<http://dbpedia.org/resource/{value}>" if property in ("redirect", "lists") else f'"{value}"@en'

    return "".join(f"<http://dbpedia.org/resource/{s}> <{PREDICATES[p]}> {term(p, o)} .\n" for s, p, o in facts)


def entry(word, gloss, target=None):
    sense = {"glosses": [gloss]} | ({"alt_of": [{"word": target}]} if target else {})
    return {"word": word, "lang_code": "en", "pos": "noun", "senses": [sense]}


@pytest.fixture
def found(owner):
    def look_up(phrase, kb="dbpedia"):
        (candidates,) = candidates_of(owner, [tuple(phrase.split())], {}, [kb], None).values()
        return candidates

    return look_up


def titles(candidates):
    return [each.title for each in candidates]


def listing(index, kb):
    query = "SELECT phrase, title, text, words, fields FROM listed_candidate WHERE kb = %s ORDER BY 1, 2"
    return index.sql(query, [kb])


def test_candidates_by_label_and_name_through_redirects_and_disambiguation_pages(index, write, found):
    summary = index.load_kb(write("all.nt", triples(GRAPH)))
    assert (summary.kbs, summary.candidates, summary.facts) == (["dbpedia"], 3, len(GRAPH))
    assert index.list("kb")[0]["candidates"] == 3
    film, music, toxic = candidates = found("heavy metal")
    assert titles(candidates) == MEANINGS
    assert music.words == ["has", "a", "guitar", "genre", "music", "genre"]
    assert music.text == "Heavy metal music\nHeavy metal music has a guitar.\nGenre, Music Genre"
    assert (music.fields, film.fields) == ({"types": ["Genre", "MusicGenre"]}, {"types": []})
    assert film.words == ["film"]
    assert found("loud rock") == found("metal music") == [music]
    assert found("métal hurlant") == found("coffee film") == [film]
    assert found("toxic metals") == [toxic]
    assert found("loop one") == found("unknown page") == found("heavy metal film") == []


def test_dbpedia_is_scored_from_with_the_vectors_chosen(tiny, write):
    tiny.load_kb(write("all.nt", triples(GRAPH)))
    tiny.load_vectors(write("two.txt", "guitar 4 0\ngenre 1 3\n"))
    for name, means in (("three", [None, [0, 1, 0], [1, 0, 0]]), ("two", [None, [2, 2], None])):
        with tiny.snapshot(kbs=["dbpedia"], vector_set=name, with_vectors=True) as snapshot:
            (candidates,) = snapshot.candidates([("heavy", "metal")]).values()
        assert [None if each.vector is None else each.vector.tolist() for each in candidates] == means
    query = """SELECT vectors, vector::text FROM candidates NATURAL JOIN candidate_vectors
               WHERE phrase = 'toxic metals' AND kb = 'dbpedia' ORDER BY 1"""
    assert [tuple(row.values()) for row in tiny.sql(query)] == [("three", "[1,0,0]"), ("two", None)]
    with_kb, without = (Scorer(tiny, "crm", kbs=kbs, vectors="three") for kbs in (["dbpedia"], []))
    assert with_kb.score("heavy metal", "guitar").score != without.score("heavy metal", "guitar").score


def test_any_order_and_split_of_the_triples_gives_the_same_candidates(index, write):
    index.load_kb(write("all.nt", triples(GRAPH)))
    expected = listing(index, "dbpedia")
    assert len(expected) == 11
    for seed in range(8):
        chance = random.Random(seed)
        facts = chance.sample(GRAPH + chance.sample(GRAPH, 4), len(GRAPH) + 4)  # releases overlap
        cuts = [0, *sorted(chance.sample(range(1, len(facts)), chance.randint(1, 4))), len(facts)]
        for part, start in enumerate(cuts[:-1]):
            index.load_kb(write(f"{part}.nt", triples(facts[start : cuts[part + 1]])), name=str(seed))
        assert listing(index, str(seed)) == expected


def test_a_changed_file_replaces_what_it_gave_and_a_broken_one_leaves_it(index, owner, write, found):
    links = [fact for fact in GRAPH if fact[1] == "lists"]
    files = [write("links.nt", triples(links)), write("rest.nt", triples(f for f in GRAPH if f not in links))]
    index.load_kb(files)
    assert index.load_kb(files).unchanged == 2
    before = listing(index, "dbpedia")
    with pytest.raises(PartialLoadError, match=r"links\.nt is truncated"):
        index.load_kb(write("links.nt", triples(links[:1] * 20_000)[:-9]))
    with pytest.raises(PartialLoadError, match=r"rest\.nt holds nothing.*--language"):
        index.load_kb(write("rest.nt", triples(GRAPH[:2])), language="de")
    assert listing(index, "dbpedia") == before
    index.load_kb(write("links.nt", triples(links[:1])))
    assert titles(found("heavy metal")) == MEANINGS[:2]
    index.drop("kb", "dbpedia")
    assert owner.execute("SELECT count(*) FROM fact").fetchone() == (0,)


def test_another_language_of_one_file_is_other_contents(index, write, cli):
    path = write("both.nt", triples(GRAPH[15:16]) + triples([(GRAPH[15][0], "label", "Schwer")]).replace("@en", "@de"))
    digests = set()
    for language, title in (("en", "Heavy Metal (film)"), ("de", "Schwer")):
        cli("load-kb", path, "--language", language)
        assert [row["title"] for row in listing(index, "dbpedia")] == [title]
        digests |= {row["digest"] for row in index.sql("SELECT digest FROM kb_file WHERE facts > 0")}
    assert len(digests) == 2


def test_links_stay_within_their_kb(index, write, found):
    index.load_kb(write("a.nt", triples([("Loud_rock", "redirect", "Toxic_metal")])), name="a")
    index.load_kb(write("a.jsonl", [{"title": "red ribbon", "redirect": "red tape"}, entry("a b", "C.")]), name="a")
    index.load_kb(write("b.nt", triples(GRAPH)), name="b")
    assert found("loud rock", "a") == found("red ribbon", "a") == found("red ribbon", "wordnet") == []


def test_alternative_forms_and_redirects_lead_to_their_headword_once_it_is_loaded(index, write, found):
    forms = [
        entry("red tapes", "plural of red-tape", "red-tape"),
        entry("ice berg", "Alternative form of iceberg.", "iceberg"),
        {"title": "scarlet tape", "redirect": "red tapes"},
        {"title": "loop one", "redirect": "loop two"},
        {"title": "loop two", "redirect": "loop one"},
    ]

    def texts(phrase):
        return [each.text for each in found(phrase, "wiktionary")]

    index.load_kb(write("forms.jsonl", forms))
    assert texts("scarlet tape") == ["plural of red-tape"]
    index.load_kb(write("heads.jsonl", [entry("red-tape", "Same.", "red tape"), entry("red tape", "Rules.")]))
    assert texts("scarlet tape") == texts("red tapes") == texts("red tape") == ["Rules."]
    assert (texts("ice berg"), texts("loop one")) == (["Alternative form of iceberg."], [])


def test_skipped_lines_are_listed_in_the_summary_and_in_sql(index, write, cli):
    bad = triples([('The_"Pot"', "label", "Pot"), ("Pot", "label", r"Caf\u00E")])
    kb = write("bad.nt", triples(GRAPH[:2]) + bad + triples(GRAPH[2:]))
    vectors = write("v.txt", "a 1 2\nb 1\nc 3 4\n")
    (summary,) = cli("load-kb", kb, "--json").rows
    assert [summary[key] for key in ("facts", "skipped_records", "skipped_at")] == [21, 2, [f"{kb}:3", f"{kb}:4"]]
    assert cli("load-vectors", vectors, "--json").rows[0]["skipped_at"] == [f"{vectors}:2"]
    query = "SELECT kb, vectors, file, position FROM skipped_entries ORDER BY position"
    assert [tuple(row.values()) for row in index.sql(query)] == [
        (None, "v", str(vectors), 2),
        ("dbpedia", None, str(kb), 3),
        ("dbpedia", None, str(kb), 4),
    ]
    index.load_kb(write("bad.nt", triples(GRAPH)))
    index.drop("vectors", "v")
    assert index.sql(query) == []


def test_a_store_from_before_linked_kbs_upgrades_whole(home, new_database):
    migrate_to(url := new_database(), "0002")
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(
            """SET search_path = literality, public;
               INSERT INTO kb (name) VALUES ('mine');
               INSERT INTO kb_file (kb_id, path, digest, candidates) VALUES (1, 'mine.jsonl', 'd', 1);
               INSERT INTO candidate VALUES (1, 1, 'red tape', 'Red tape', 'Rules.', 'rules', '{}');
               INSERT INTO vector_set (name, dimensions, words) VALUES ('two', 2, 1);
               INSERT INTO word_vector VALUES (1, 'rules', 1, '[1,2]');
               INSERT INTO candidate_vector VALUES (1, 1, '[1,2]');
               CREATE VIEW candidates AS
               SELECT k.name AS kb, c.id AS candidate, c.phrase, c.title, c.text, c.fields FROM candidate c, kb k;
               CREATE VIEW candidate_vectors AS
               SELECT s.name AS vectors, v.candidate_id AS candidate, v.vector FROM candidate_vector v, vector_set s;
               CREATE VIEW theirs AS SELECT title, vector::text FROM candidates NATURAL JOIN candidate_vectors"""
        )
    with Index(postgres_url=url, home=home) as index:
        index._postgres.upgrade()  # the schema alone, without the downloads of `Index.upgrade`
        assert index.sql("SELECT * FROM theirs") == [{"title": "Red tape", "vector": "[1,2]"}]
        assert index.list("kb")[0]["candidates"] == 1


@pytest.mark.skipif(not FORMATS.exists(), reason="needs the shared data")
def test_real_files(index, found):
    files = [*sorted(FORMATS.glob("dbpedia*/*")), *FORMATS.glob("*/raw-wikt*"), *FORMATS.glob("*/enwiktionary*")]
    summary = index.load_kb(files)
    assert (summary.kbs, summary.skipped_records) == (["dbpedia", "wiktionary"], 0)
    (airline,) = found("british airways")
    assert "Company" in airline.fields["types"]
    assert airline.words[:4] == ["often", "shortened", "to", "ba"]
    assert titles(found("insula")) == ["Insula (building)"]
    assert titles(found("bayrût")) == ["Beirut"]
    assert titles(found("beirut")) == ["Beirut", "Beirut (band)"]
    assert titles(found("capital of east germany")) == ["Berlin"]
    assert found("chrysler horizon") == []  # Nothing is known of where it redirects.
    assert "idiomatic" in found("rain cats and dogs", "wiktionary")[0].fields["tags"]
    for file in sorted(FORMATS.glob("dbpedia*/*"), reverse=True):
        index.load_kb(file, name="backwards")
    assert listing(index, "backwards") == listing(index, "dbpedia")
