"""Tags and entities in files that look like XML and are not: they have no root, and a bare & is text."""

import html
import re

_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)=(?:"(.*?)"|'(.*?)'|([^\s"'>]+))(?=\s+[\w:.-]+=|\s*/?>\s*$)""")
_ENTITY = re.compile(r"&(?:\w{2,10}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_MAX_TAG_CHARACTERS = 20_000


def attributes(tag: str) -> dict[str, str]:
    """A value may hold bare quotation marks, as titles do."""
    found = _ATTRIBUTE.findall(tag if len(tag) <= _MAX_TAG_CHARACTERS else f'{tag[:_MAX_TAG_CHARACTERS]}">')
    return {name: unescape("".join(value)) for name, *value in found}


def unescape(text: str) -> str:
    """Only whole entities are read, so that the "&copy=1" of a URL stays as it is."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
