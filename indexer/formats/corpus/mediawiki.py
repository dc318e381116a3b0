"""A MediaWiki XML dump as a corpus: its articles, as prose."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from indexer.formats.corpus.fields import chunks_of
from indexer.formats.corpus.wikitext import prose_of
from indexer.formats.mediawiki_pages import Page, read_pages
from indexer.formats.records import Document, Skipped, unless_mostly_bad
from indexer.formats.source import Source

_ARTICLES = 0
_MAIN_PAGE = re.compile(r"<base>([^<]*/)[^<]*</base>")
_DISAMBIGUATION = re.compile(
    r"\{\{\s*(?:(?:[\w ]{1,30} )?disambiguation|disambig|dab|geodis|hndis|numberdis)\s*[|}]", re.IGNORECASE
)
_REPAIR = "Use a pages-articles dump, or Special:Export, in UTF-8."


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    site = _MAIN_PAGE.search(source.head())
    for page in unless_mostly_bad(read_pages(source), source.path, _REPAIR):
        if isinstance(page, Skipped):
            yield page
        elif page.namespace == _ARTICLES and page.redirect is None and not _DISAMBIGUATION.search(page.text):
            yield _article(page, site[1] if site else None)


def _article(page: Page, site: str | None) -> Document | Skipped:
    try:
        text = prose_of(page.text)
    except ValueError as error:
        return Skipped(page.position, str(error))
    url = site and site + quote(page.title.replace(" ", "_"), safe="/:(),'!")
    return Document(page.id, page.title, url, {}, chunks_of(text))
