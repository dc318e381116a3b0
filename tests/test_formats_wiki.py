import json
import re
import time
from collections import Counter
from html import escape

import pytest
from corpus_samples import REAL, needs_shared, records, save, texts, wiki_dump, wiki_page
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.formats import mediawiki_pages
from indexer.formats.corpus.wikitext import prose_of
from indexer.formats.records import Document
from indexer.formats.source import open_source


def pages(path):
    with open_source(path, None) as source:
        return list(mediawiki_pages.read_pages(source))


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''Red''' ''[[tape]]s'' and [[Hot dog|dogs]]", "Red tapes and dogs"),
        ("red<ref name=a/> tape<ref>{{cite|title=No}} no</ref>.<!-- no -->", "red tape."),
        ("{{Infobox|a={{b|c}}\n|d=e}}\nRed\ntape\n\nNext", "Red tape\nNext"),
        ("red{{citation needed|date=May}} tape", "red tape"),
        ("red {{unknown}} tape, heavy <math>x^{{2}}</math> metal", "red … tape, heavy … metal"),
        ("{{convert|5|to|7|km|mi}} of {{lang|fr|café}} {{nowrap|red tape}}", "5 to 7 km of café red tape"),
        ("He said:{{quote|text=Red tape.|author=X}}", "He said:\nRed tape."),
        ("Albedo ({{IPA|x}}) or ({{IPA|x}}; born 1900)", "Albedo or (born 1900)"),
        ("[[File:a.jpg|thumb|A [[cat]]]][[Datei:a.png|mini]]Text[[Category:A|key]]\n[[fr:Texte]]", "Text"),
        ("[[Star Wars: A New Hope]] and [[wikt:tape|tape]]", "Star Wars: A New Hope and tape"),
        ("red\n{| class=x\n|a\n{|\n|b\n|}\n|c\n|}\ntape", "red\ntape"),
        ("== Red ==\ntape\n* heavy\n*# metal\nband<br />two", "Red\ntape\nheavy\nmetal\nband\ntwo"),
        ("Text\n==See also==\n* [[A]]\n===More===\nB\n==Legacy==\nKept", "Text\nLegacy\nKept"),
        ("[http://a.org the site] AT&amp;T&nbsp;&#x41; 1 < 2 __NOTOC__", "the site AT&T A 1 < 2"),
    ],
)
def test_markup_is_reduced_to_prose(markup, prose):
    assert prose_of(markup) == prose


MARKS = [*"{}[]|=<>'&;*\n a", "{{", "}}", "[[", "]]", "{|", "|}", "<ref>", "</ref>", "<b>", "[http://a ", "----", "{{{"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKS), max_size=30).map("".join))
def test_broken_markup_keeps_the_text_before_it(markup):
    assert prose_of(f"Red tape.\n\n{markup}").startswith("Red tape.")


@pytest.mark.parametrize("opener", ["{{a|", "[[a|", "[http://a ", "<a ", "<b>", "<ref>", "\n{|", "<!--", "\n=", "( "])
def test_markup_that_never_closes_takes_little_time(tmp_path, opener):
    path = save(tmp_path / "a.xml", wiki_dump(wiki_page("A", escape(opener * 30_000)), wiki_page("B", "Fine.")))
    start = time.process_time()
    assert texts(path)[1] == "Fine."
    assert time.process_time() - start < 2


def test_only_articles_are_documents(tmp_path):
    dump = wiki_dump(
        wiki_page("Red tape (idiom)", "Old</text></revision><revision><text>New &amp;amp; [[red]]."),
        wiki_page("Talk:A", "Chat.", namespace=1),
        wiki_page("B", "#REDIRECT [[A]]", extra='<redirect title="A" />'),
        wiki_page("C", "C may be:\n{{Disambiguation|geo}}"),
    )
    assert records(save(tmp_path / "dump.xml-p1p9.bz2", f'<?xml version="1.0"?>\n{dump}')) == [
        Document("7", "Red tape (idiom)", "https://w.example/wiki/Red_tape_(idiom)", {}, "New & red.")
    ]


@pytest.mark.parametrize("block", [7, 64, 1 << 20])
def test_bad_pages_are_skipped_by_line_wherever_blocks_end(tmp_path, monkeypatch, block):
    monkeypatch.setattr(mediawiki_pages, "MAX_PAGE_BYTES", 200)
    monkeypatch.setattr(mediawiki_pages, "_BLOCK_BYTES", block)
    good = wiki_page("A", "Good.")
    dump = wiki_dump(good, wiki_page("B", "a & b"), good, wiki_page("C", "long\n" * 200), good)
    found = pages(save(tmp_path / "a.xml", dump))
    assert [(page.position, hasattr(page, "reason")) for page in found] == [
        (3, False),
        (5, True),
        (7, False),
        (9, True),
        (211, False),
    ]


@pytest.mark.parametrize("lost", [12, 30])
def test_a_truncated_dump_is_an_error(tmp_path, lost):
    with pytest.raises(InputError, match="truncated"):
        texts(save(tmp_path / "a.xml", wiki_dump(wiki_page("A", "Good."))[:-lost]))


def test_both_forms_of_wikiextractor_output(tmp_path):
    title, url = 'The "A" & B', "https://w.example/wiki?curid=1"
    body = 'AT&T &amp; &lt;a href="x"&gt;red&lt;/a&gt; tape.\nNext.'
    tags = f'<doc id="1" url="{url}" title="{title}">\n{title}\n\n{body}\n</doc>\n<doc id="2" title="R">\nR\n\n</doc>\n'
    lines = [{"id": "1", "url": url, "title": title, "text": f"{title}\n\n{body}"}, {"id": "2", "text": ""}]
    for content in (tags, "".join(json.dumps(line) + "\n" for line in lines)):
        (article,) = records(save(tmp_path / "wiki_00", content))
        assert (article.id, article.title, article.url) == ("1", title, url)
        assert article.text.strip() == "AT&T & red tape.\nNext."
    assert texts(save(tmp_path / "wiki_00", f'<doc id="1" url="{url}" title="Redirect">\nRedirect\n</doc>\n')) == []
    with pytest.raises(InputError, match="truncated"):
        texts(save(tmp_path / "wiki_00", tags[:-10]))
    assert texts(save(tmp_path / "wiki_00", f"{tags}stray\n"))[1].position == 11


@needs_shared
@pytest.mark.parametrize("name", ["enwiki-excerpt.xml", "enwiki-excerpt-multistream.xml.bz2"])
def test_a_real_dump(name):
    found = pages(REAL / "mediawiki" / name)
    redirects = {page.title: page.redirect for page in found if page.redirect}
    assert (Counter(page.namespace for page in found), len(redirects)) == ({0: 118, 4: 1}, 99)
    assert redirects["ANOVA"] == "Analysis of variance"
    articles = {article.title: article for article in records(REAL / "mediawiki" / name)}
    assert (len(articles), articles["Albedo"].id, articles["Animal Farm"].id) == (15, "39", "620")
    assert articles["Animal Farm"].url == "https://en.wikipedia.org/wiki/Animal_Farm"
    assert articles["An American in Paris"].text.startswith("An American in Paris is a jazz-influenced symphonic poem")
    assert not re.search(r"[{}|<>]|\[\[|''|&\w+;|Category:", "".join(article.text for article in articles.values()))


@needs_shared
def test_a_real_wiktionary_dump():
    found = pages(REAL / "mediawiki/enwiktionary-excerpt.xml")
    assert Counter(page.namespace for page in found) == {0: 82, 100: 3}
    assert sum(page.redirect is not None for page in found) == 6
    assert "{{&lit|false|friend|lang=en}}" in next(page.text for page in found if page.title == "false friend")


@needs_shared
def test_real_wikiextractor_output():
    articles = records(REAL / "wikiextractor/wiki_00")
    titles = ["12 Anarchism", "25 Autism", "39 Albedo", "290 A", "303 Alabama", "305 Achilles"]
    assert [f"{article.id} {article.title}" for article in articles] == titles
    assert articles[0].text.startswith("Anarchism is a political philosophy")
    assert "AT&T" in "".join(article.text for article in articles)
