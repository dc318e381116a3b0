import bz2
import json
import random
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from indexer.errors import InputError
from indexer.formats.kb import kb_format, read_kb
from indexer.formats.kb.entries import CrossReference, Fact
from indexer.formats.records import Sense, Skipped

FORMATS = Path(__file__).parents[2] / "shared/data/formats"
real = pytest.mark.skipif(not FORMATS.exists(), reason="needs the shared data")

R, O = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"  # noqa: E741
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
GOOD = f'<{R}Hot_pot> {LABEL} "Hot pot"@en .\n'
HOT_POT = Fact("en/Hot pot", "label", "Hot pot")
SENSE = '{"phrase": "red tape", "text": "Needless rules."}\n'


def read(tmp_path, content, **options):
    (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_kb(tmp_path / "file", **options))


def senses(entries):
    """The definitions, with those of alternative forms."""
    return [sense for each in entries if (sense := getattr(each, "sense", each)).text]


def dump(pages, wiki="enwiktionary"):
    def page(title, text):
        link = f'<redirect title="{text[1:]}" />' if text.startswith(">") else ""
        return f"<page><title>{title}</title><ns>0</ns>{link}<revision><text>{escape(text)}</text></revision></page>\n"

    body = "".join(page(*each) for each in pages.items())
    return f"<mediawiki>\n<siteinfo><dbname>{wiki}</dbname></siteinfo>\n{body}</mediawiki>\n"


# DBpedia


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.rstrip(),
        "\ufeff" + GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        f"# started 2017\n\n{GOOD}# completed\n",
        GOOD.replace("@en .", "."),
        GOOD.replace("@en .", "@en-GB <http://en.wikipedia.org/wiki/Hot_pot?oldid=1> ."),
        GOOD.replace("Hot_pot", "Hot%20p%6Ft").replace("Hot pot", r"Hot\u0020pot"),
        bz2.compress(GOOD.encode()),
    ],
)
def test_the_ways_to_write_one_triple(tmp_path, content):
    assert read(tmp_path, content) == [HOT_POT]


def test_old_and_new_predicates_say_the_same(tmp_path):
    old = "http://dbpedia.org/property/"
    objects = ['"A stew."@en', f"<{R}Stew>", f"<{R}Soup>"]

    def facts(*predicates):
        return read(tmp_path, "".join(f"<{R}A> <{p}> {o} .\n" for p, o in zip(predicates, objects, strict=True)))

    assert (
        facts(f"{old}abstract", f"{old}redirect", f"{old}disambiguates")
        == facts(f"{O}abstract", f"{O}wikiPageRedirects", f"{O}wikiPageDisambiguates")
        == [("en/A", "abstract", "A stew."), ("en/A", "redirect", "en/Stew"), ("en/A", "disambiguates", "en/Soup")]
    )


def test_only_articles_in_the_chosen_language_are_read(tmp_path):
    german = f'<{R}Hot_pot> {LABEL} "Feuertopf"@de .\n<http://de.dbpedia.org/resource/Gift> {LABEL} "Gift"@de .\n'
    others = "".join(GOOD.replace("Hot_pot", title) for title in ("Category:Hot_pot", "Hot_pot__1"))
    assert read(tmp_path, german + others + GOOD) == [HOT_POT]
    assert read(tmp_path, german + GOOD, language="DE") == [
        ("en/Hot pot", "label", "Feuertopf"),
        ("de/Gift", "label", "Gift"),
    ]


BAD_TRIPLES = [
    f'<{R}The_"Pot"> {LABEL} "Pot"@en .'.encode(),
    rf'<{R}Pot> {LABEL} "Caf\u00E"@en .'.encode(),
    f'<{R}Pot> {LABEL} "never closed .'.encode(),
    f'<{R}Pot> {LABEL} "no dot"@en'.encode(),
    f"<{R}Pot> {LABEL}".encode(),
    f'<{R}Pot> {LABEL} "Café"@en .'.encode("latin-1"),
    f'<{R}Pot> {LABEL} "{"long " * 200}"@en .'.encode(),
    b"\0\1\2",
]


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_line_costs_only_itself_wherever_it_lies(tmp_path, seed):
    lines = [GOOD.encode()] * 6000
    for bad, at in zip(BAD_TRIPLES, random.Random(seed).sample(range(6000), len(BAD_TRIPLES)), strict=True):
        lines[at] = bad + b"\n"
    found = [each.position if isinstance(each, Skipped) else each for each in read(tmp_path, b"".join(lines))]
    assert found == [HOT_POT if line == GOOD.encode() else number for number, line in enumerate(lines, 1)]


@real
@pytest.mark.parametrize(
    ("name", "properties", "example"),
    [
        ("dbpedia/labels_en.ttl.bz2", {"label": 98}, ("British Airways", "British Airways")),
        ("dbpedia/short_abstracts_en.ttl.bz2", {"comment": 97}, ("British Airways", "British Airways, often short")),
        ("dbpedia/long_abstracts_en.ttl.bz2", {"abstract": 97}, ("British Airways", "British Airways, often short")),
        (
            "dbpedia/mappingbased_literals_en.ttl.bz2",
            {"name": 83},
            ("British Airways", "British Airways"),
        ),  # 1 is Latin
        ("dbpedia-links/instance_types_transitive_en.ttl.bz2", {"type": 147}, ("British Airways", "Company")),
        ("dbpedia-links/transitive_redirects_en.ttl.bz2", {"redirect": 1}, ("Chrysler Horizon", "en/Simca-Talbot H")),
        ("dbpedia-links/redirects.nt", {"redirect": 68}, ("Bayrût", "en/Beirut")),
        ("dbpedia-links/redirects.tql", {"redirect": 39}, ("AccessibleComputing", "en/Computer accessibility")),
        ("dbpedia-nt/lookup-data.nt", {"comment": 3, "type": 10}, ("Berlin", "3.5\xa0million")),
        ("dbpedia-nt/dbpedia_3.4_longabstract_en.nt", {"abstract": 22}, ("!!!", "!!! is a dance-punk band")),
        ("dbpedia-nt/dbpedia_3.4_instancetype_en.nt", {"type": 77}, ("!!!", "Organisation")),
    ],
)
def test_real_dbpedia(name, properties, example):
    facts = list(read_kb(FORMATS / name))
    assert Counter(fact.property for fact in facts) == properties
    assert any(fact.resource == f"en/{example[0]}" and example[1] in fact.value for fact in facts)


# Wiktionary

PAGE = """==English==
===Etymology===
# Not a definition.
===Verb===
{{en-verb}} {{tlb|en|informal}}
# {{lb|en|idiomatic|_|figurative}} To [[die]]<ref>A source.</ref>; to '''[[expire|pass]]''' {{l|en|away}}.<!-- old
# Hidden. -->
#: {{ux|en|He '''kicked''' it.}}
#: {{syn|en|croak}}
#* {{quote-book|en|year=1900
|passage=It kicked.}}
#* '''1901''', An Author
#*: Kicked again.
## Of a machine.
# {{&lit|en|kick|bucket}}
# {{rfdef|en}}
====Proper noun====
# {{alt form|en|Kick the Pail}}
==French==
===Noun===
# Not English.
"""


def test_both_of_wiktionarys_formats_give_the_same_entries(tmp_path):
    die, literal = "To die; to pass away.", "Used other than figuratively or idiomatically: see kick, bucket."
    tags, examples = ["figuratively", "idiomatic", "informal"], ["He kicked it.", "It kicked.", "Kicked again."]
    form = {"glosses": ["Alternative form of Kick the Pail"], "tags": ["alt-of"], "alt_of": [{"word": "Kick the Pail"}]}
    verb = [
        {"glosses": [die], "tags": tags, "examples": [{"text": text} for text in examples]},
        {"glosses": [die, "Of a machine."], "tags": tags},
        {"glosses": [literal], "tags": ["informal"]},
        {"tags": ["no-gloss"]},
    ]
    head = {"word": "kick the bucket", "lang_code": "en"}
    records = [
        head | {"pos": "verb", "senses": verb},
        head | {"pos": "name", "senses": [form]},
        head | {"pos": "noun", "senses": verb, "lang_code": "fr"},
        head | {"pos": "verb", "senses": verb, "word": "die"},
        {"title": "kick bucket", "redirect": "kick the bucket", "pos": "hard-redirect"},
    ]

    def sense(text, pos, tags, examples=()):
        return Sense("kick the bucket", text, {"pos": pos, "tags": tags, "examples": list(examples)})

    assert (
        read(tmp_path, "".join(json.dumps(record) + "\n" for record in records))
        == read(tmp_path, dump({"kick the bucket": PAGE, "die": PAGE, "kick bucket": ">kick the bucket"}))
        == [
            sense(die, "verb", tags, examples),
            sense(f"{die} Of a machine.", "verb", tags),
            sense(literal, "verb", ["informal", "literally"]),
            CrossReference(sense(form["glosses"][0], "name", ["alt-of"]), "Kick the Pail"),
            CrossReference(Sense("kick bucket", "", {}), "kick the bucket"),
        ]
    )


@pytest.mark.parametrize("damage", [{"senses": "x"}, {"senses": [{"glosses": "x"}]}, {"word": 1}, {"senses": [1]}])
def test_a_malformed_wiktextract_entry_is_skipped(tmp_path, damage):
    good = {"word": "red tape", "lang_code": "en", "pos": "noun", "senses": [{"glosses": ["Rules."]}]}
    found = read(tmp_path, "".join(json.dumps(record) + "\n" for record in (good, good | damage, good)))
    assert [getattr(each, "position", None) for each in found] == [None, 2, None]


@real
def test_real_wiktextract():
    found = senses(read_kb(FORMATS / "wiktextract/raw-wiktextract-excerpt.jsonl"))
    tags = Counter(tag for sense in found for tag in sense.fields["tags"])
    assert len(found) == 71
    assert [tags[tag] for tag in ("idiomatic", "figuratively", "slang", "alt-of")] == [13, 2, 3, 3]

    def tags_of(phrase):
        return [sense.fields["tags"] for sense in found if sense.phrase == phrase]

    assert sorted(tags_of("in view of")) == [["idiomatic"], ["literally"]]
    assert sorted(tags_of("meal ticket")) == [[], ["idiomatic"]]
    assert any(sense.text.endswith("southern Mexico.") for sense in found if sense.phrase == "gum tree")
    assert kb_format(single_words := FORMATS / "wiktextract/en-en-extract.jsonl").name == "wiktextract"
    assert list(read_kb(single_words)) == []


@real
def test_real_wiktionary_xml():
    entries = list(read_kb(FORMATS / "mediawiki/enwiktionary-excerpt.xml"))
    found = senses(entries)
    assert len({sense.phrase for sense in found if " " in sense.phrase}) == 72
    (rain,) = (sense for sense in found if sense.phrase == "rain cats and dogs")
    assert (rain.text, rain.fields["tags"], rain.fields["pos"]) == ("To rain very heavily.", ["idiomatic"], "verb")
    literal = {sense.phrase for sense in found if "literally" in sense.fields["tags"]}
    assert literal >= {"false friend", "freedom of speech", "deep sleep"}
    assert CrossReference(Sense("grain of salt", "", {}), "with a grain of salt") in entries
    assert not [s for s in found if any(mark in s.text + str(s.fields["examples"]) for mark in ("{{", "[[", "<ref"))]


# Any format


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (random.Random(0).randbytes(5000), "binary"),
        (SENSE.encode("utf-16"), "--encoding utf-16"),
        (SENSE.replace("red", "café").encode("cp1252"), "--encoding cp1252"),
        ("phrase,text\nred tape,rules\n", "--format"),
        (json.dumps([json.loads(SENSE)], indent=1), "jq"),
        (f"@prefix dbr: <{R}> .\n", "N-Triples"),
        (GOOD + "<not> <a triple\n" * 5, "5 of 6 records.*line 2"),
        (GOOD * 3 + GOOD[:-20], "truncated.*line 4"),
        (SENSE * 3 + SENSE[:-9], "truncated.*line 4"),
        (bz2.compress(GOOD.encode() * 99)[:-9], "truncated"),
        (dump({"red tape": PAGE})[:-30], "truncated"),
        (dump({"Red tape": ">Bureaucracy"}, "enwiki"), "enwiki, not of the English Wiktionary"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_with_its_repair(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_format_can_be_named(tmp_path):
    content = "# a long notice\n" * 1000 + GOOD
    with pytest.raises(InputError, match="--format"):
        read(tmp_path, content)
    assert read(tmp_path, content, format="dbpedia") == [HOT_POT]
    with pytest.raises(InputError, match="wiktionary-xml"):
        read(tmp_path, content, format="rdf")
