import gzip
import random
import zlib

import brotli
import pytest
from corpus_samples import REAL, needs_shared, records, response, save, texts, warc_record, wet

from indexer.errors import InputError
from indexer.formats.corpus import web_page
from indexer.formats.records import Document, Dropped, Skipped

PAGE = """<!DOCTYPE html><title> Red
tape </title><script>var x = "script"</script><nav><a href="/">Home</a> <a href="/a">About us</a></nav>
<p>They cut the <b>red</b>
tape &amp; left.<br>Then it rained.</p><ul><li>A list is text too.</ul><ul><li><a href="/m">A menu</a></ul>
<table><tr><td>heavy<td>metal</table><footer>Contact us</footer>"""
MAIN = "They cut the red tape & left.\nThen it rained.\nA list is text too.\nheavy\nmetal"
GOOD = response("<p>Good.")
HTML = "Content-Type: text/html\r\n"


def chunked(body):
    return b"3\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])


@pytest.mark.parametrize("content", [PAGE, response(PAGE), warc_record(PAGE.encode(), "resource")])
def test_a_page_is_reduced_to_its_main_text(tmp_path, content):
    (page,) = records(path := save(tmp_path / "page", content))
    assert (page.title, page.text, page.boilerplate_words) == ("Red tape", MAIN, 7)
    (whole,) = records(path, whole_pages=True)
    assert ("About us" in whole.text, "script" in whole.text, whole.boilerplate_words) == (True, False, 0)


@pytest.mark.parametrize(
    ("headers", "pack"),
    [
        ("Transfer-Encoding: chunked", chunked),
        ("content-encoding: gzip", gzip.compress),
        ("Content-Encoding: deflate", zlib.compress),
        ("Content-Encoding: br", brotli.compress),
        ("Transfer-Encoding: chunked\r\nContent-Encoding: gzip", lambda body: chunked(gzip.compress(body))),
        # The crawler undid some or all, and kept the headers.
        ("Transfer-Encoding: chunked\r\nContent-Encoding: gzip", gzip.compress),
        ("Transfer-Encoding: chunked\r\nContent-Encoding: gzip", bytes),
        ("Content-Encoding: UTF-8", bytes),
        ("Content-Length: 3", bytes),
    ],
)
def test_http_bodies_are_decoded(tmp_path, headers, pack):
    assert texts(save(tmp_path / "a.warc", response(pack(b"<p>Red tape."), HTML + headers))) == ["Red tape."]


@pytest.mark.parametrize(
    ("body", "charset", "text"),
    [
        ("<p>Très café’s".encode("cp1252"), "; charset=ISO-8859-1", "Très café’s"),
        ("<p>Très café".encode(), "; charset=ISO-8859-1", "Très café"),
        ("<meta charset=koi8-r><p>Привет".encode("koi8-r"), "", "Привет"),
        ("<p>Très café".encode("utf-16"), "", "Très café"),
        ("<p>Très café".encode()[:-1], '; charset="utf-8"', "Très caf\ufffd"),
    ],
)
def test_each_page_is_in_its_own_encoding(tmp_path, body, charset, text):
    assert texts(save(tmp_path / "a.warc", response(body, f"Content-Type: text/html{charset}"))) == [text]


def test_what_is_not_a_page_is_dropped_and_never_makes_a_file_bad(tmp_path):
    crawl = [
        warc_record(b"software: x", "warcinfo"),
        warc_record(b"GET / HTTP/1.1\r\n\r\n", "request"),
        response(b"\x89PNG\0\0", "Content-Type: image/png"),
        response("var x", "Content-Type: text/javascript"),
        response("<p>Not found.", status="404 Not Found"),
        response("Disallow: /", "Content-Type: text/plain", url="http://example.org/robots.txt"),
        response("<script>x</script>"),
        warc_record(b"HTTP/1.1 304 Not Modified\r\n\r\n", "revisit"),
        response("Cut the red\r\ntape.", "Content-Type: text/plain"),
        response("<html><p>No type.", "Server: x"),
    ]
    *dropped, plain, untyped = texts(save(tmp_path / "a.warc", b"".join(crawl)))
    assert [each.reason for each in dropped] == ["no text"] * 5 + ["repeat"]
    assert (plain, untyped) == ("Cut the red tape.", "No type.")


def test_clueweb_quirks(tmp_path):
    block = b"HTTP/1.1 200 OK\nContent-Type: text/html\n\n<p>Red tape.</p>\n\n"
    head = b"WARC/0.18\nWARC-Type: response\nWARC-Target-URI: http://a/\xff\n\n\x01b\n"
    head += b"WARC-TREC-ID: cw-%d\nContent-Length: %d\n\n"
    crawl = b"".join(head % (number, len(block) - number) + block for number in range(3))
    pages = records(save(tmp_path / "00.warc.gz", crawl))
    assert [(page.id, page.text) for page in pages] == [(f"cw-{number}", "Red tape.") for number in range(3)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (GOOD.replace(b"Length: ", b"Length: x"), "Content-Length"),
        (GOOD.replace(b"Content-Length", b"Size"), "Content-Length"),
        (response("<p>" + "word " * 50).replace(b"Length: 2", b"Length: 1"), "does not end where"),
        (GOOD.replace(b"WARC/1.0", b"W?RC/1.0"), "version line"),
        (response(b"\x1f\x8bnot gzip", HTML + "Content-Encoding: gzip"), "cannot be decoded"),
        (response(b"ff\r\n<p>cut", HTML + "Transfer-Encoding: chunked"), "cannot be decoded"),
        (response(random.Random(0).randbytes(900)), "binary"),
        (response("<p>" + "word " * 3000), "limit"),
        (response(gzip.compress(b"word " * 3000), HTML + "Content-Encoding: gzip"), "limit"),
        (response("<div>" * 1500), "nest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_costs_only_itself(tmp_path, monkeypatch, bad, cause):
    monkeypatch.setattr(web_page, "MAX_PAGE_BYTES", 10_000)
    before, skipped, after = texts(save(tmp_path / "a.warc", GOOD + bad + GOOD))
    assert (before, skipped.position, skipped.unit, after) == ("Good.", 2, "record", "Good.")
    assert cause in skipped.reason


def test_a_crawl_cut_anywhere_inside_a_record_is_an_error(tmp_path):
    for length in range(1, len(GOOD) - 4):
        with pytest.raises(InputError, match="truncated"):
            texts(save(tmp_path / "a.warc", GOOD + GOOD[:length]))


def test_damage_anywhere_never_crashes_or_goes_unlisted(tmp_path):
    chance = random.Random(0)
    for _ in range(100):
        middle = bytearray(response(gzip.compress(b"<p>Middle."), HTML + "Content-Encoding: gzip"))
        at = chance.randrange(len(middle) - 4)
        middle[at : at + chance.randint(0, 1)] = chance.randbytes(1)
        found = texts(save(tmp_path / "a.warc", GOOD * 2 + middle + GOOD * 9))
        assert (found[:2], found[-1]) == (["Good."] * 2, "Good.")
        assert len(found) == 12 or any(isinstance(each, Skipped) for each in found), middle


def test_wet_keeps_the_lines_that_are_prose(tmp_path):
    prose = ["They cut the red tape.", "A line of eight words needs no full stop", "東京は大きい。"]
    menus = ["Home", "Log in", "News | Sport | Weather | Shop | Jobs", "© 2024 Example Ltd. All rights reserved."]
    path = save(tmp_path / "pages", wet("\n".join(["The title", *menus, *prose]), "Home\nShop"))
    page, empty = records(path)
    assert (page.title, page.url, page.text.split("\n")) == ("The title", "http://example.org/1", prose)
    assert (page.boilerplate_words, empty.reason, empty.document.boilerplate_words) == (21, "no text", 2)
    assert texts(path, whole_pages=True)[1] == "Home\nShop"


@needs_shared
@pytest.mark.parametrize(
    ("name", "url", "title", "words", "revisits"),
    [
        ("warc/example.warc", "http://example.com/", "Example Domain", "illustrative examples", 1),
        ("warc/example.warc.gz", "http://example.com/", "Example Domain", "illustrative examples", 1),
        (
            "warc/example-iana.org-chunked.warc",
            "http://www.iana.org/",
            "Internet Assigned Numbers Authority",
            "global coordination of the DNS Root",
            0,
        ),
        *(
            (
                name,
                "https://an.wikipedia.org/wiki/Escopete",
                "Escopete - Biquipedia, a enciclopedia libre",
                "A suya población ye de 84 habitants",
                0,
            )
            for name in ("warc/whirlwind.warc.gz", "wet/whirlwind.warc.wet", "wet/whirlwind.warc.wet.gz")
        ),
    ],
)
def test_real_crawls(name, url, title, words, revisits):
    page, *others = records(REAL / name)
    assert (page.url, page.title) == (url, title)
    assert words in page.text and "Menú principal" not in page.text and "<" not in page.text
    assert [(type(each), each.reason) for each in others] == [(Dropped, "repeat")] * revisits


@needs_shared
@pytest.mark.parametrize("name", ["cw09-segment1.warc.gz", "cw12-segment1.warc.gz"])
def test_real_clueweb(name):
    fields = {"date": "2009-03-65T08:43:19-0800"}
    page = Document(
        "clueweb09-az0000-00-00000", None, "http://clueweb09.test.com/", fields, "whatever here will be included"
    )
    assert records(REAL / "clueweb" / name) == [page]
