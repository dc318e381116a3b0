"""Reducing MediaWiki's markup to prose.

mwparserfromhell's tokeniser reads the templates and links. Its tree takes nine times as long to build, and
keeps references, tables and captions as text, so the tokens are used as they come.
"""

import html
import re
from collections.abc import Callable, Iterator

MAX_NESTING = 100

_BREAK = "\u2029"
# Stands for words that only the wiki could supply. Between two words it is kept, so that no phrase spans it.
_GAP = "\ue000"
_NAMED = "\ue001"  # the equals sign of a named argument

_NOT_PROSE = "ref|references|gallery|imagemap|timeline|table|score|graph|mapframe|templatedata|includeonly"
_FORMULAS = "math|chem|ce|hiero|syntaxhighlight|source|pre"
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ELEMENT = re.compile(
    rf"<(({_FORMULAS})|{_NOT_PROSE})\b[^<>]*+(?<!/)>(?>(?:[^<]++|<(?!/?\1\b))*)</\1\s*>", re.IGNORECASE
)
_TAG = re.compile(r"</?(?:(br|p|div|li|blockquote|center|poem|hr|d[dt])|[a-z]\w*)\b[^<>\n]*+>", re.IGNORECASE)
_TABLE_EDGE = re.compile(r"\n[: \t]*(?:(\{\|)|\|\}(?!\}))")
_CLOSING_SECTION = re.compile(
    r"\n==\s*(?:See also|References|Notes|Footnotes|Further reading|External links|Bibliography|Sources)\s*==[ \t]*\n"
    r"(?>(?:[^\n]++|\n(?!==[^=]))*)",
    re.IGNORECASE,
)
_OWN_PARAGRAPH = re.compile(r"\n(?:[*#:;]+([^\n]*)|=+([^\n]*)=[ \t]*(?=\n)|-{4,})")
_STYLE = re.compile(r"''(?:'''|')?|__[A-Z]+__")
_BRACKET = re.compile(r"\{\{|\}\}|\[\[?|\]\]?")
_NOT_A_LINK = re.compile(
    r"(?i:(?:file|image|category|kategorie|catégorie|categor[ií]a)\s*:|[^:]+:.*\.(?:jpe?g|png|svg|gif|tiff?|og[gv]|webm)$)"
)
_OTHER_WIKI = re.compile(r"[^\s:]+:\S")
_SILENT_TEMPLATE = re.compile(
    r"sfn|efn|harvnb|refn|rp?$|cn$|fact$|cit|clarif|anchor|wh(o|en|ich)\??$|by whom|dubious|ref|note|.* needed$"
)
_GAP_BETWEEN_WORDS = re.compile(rf"{_GAP}(?:(?<=\w{_GAP})|(?<=[\w,] {_GAP}))[ ,{_GAP}]*+(?=\w)")
_EMPTIED_BRACKETS = re.compile(r"\((?:[ ,;]*+(\)) ?|[ ,;]+)")
_PARAGRAPH_END = re.compile(rf"{_BREAK}|\n[ \t]*\n")
_WORD = re.compile(r"\w")
_RANGE_WORDS = {"to", "and", "or", "by", "x", "-", "–"}
_CHARACTERS = {"nbsp": " ", "ndash": "–", "mdash": "—", "snd": " – ", "spaced ndash": " – ", "'": "'", "'s": "'s"}
_FIRST_ARGUMENT = {"nowrap", "nobr", "small", "em", "strong", "sic", "abbr", "sc", "smallcaps", "ill", "nihongo", "val"}
_LAST_ARGUMENT = {"lang", "transl", "transliteration"}
_QUOTATIONS = {"quote", "blockquote", "quotation", "cquote", "bquote"}


def prose_of(markup: str) -> str:
    """The paragraphs, a line each. Raises ValueError if brackets nest too deep to be parsed in good time."""
    text = _ELEMENT.sub(lambda element: _GAP if element[2] else "", _COMMENT.sub("", f"\n{markup}\n"))
    text = "".join(_outside_tables(_CLOSING_SECTION.sub("", text)))
    text = _TAG.sub(lambda tag: _BREAK if tag[1] else "", text).replace("<", "&lt;")
    text = _OWN_PARAGRAPH.sub(lambda line: f"\n{_BREAK}{line[1] or (line[2] or '').rstrip('=')}{_BREAK}", text)
    _check_nesting(text)
    text = _GAP_BETWEEN_WORDS.sub("… ", _expand(_STYLE.sub("", text))).replace(_GAP, "")
    text = _EMPTIED_BRACKETS.sub(lambda brackets: "" if brackets[1] else "(", text)
    return "\n".join(" ".join(each.split()) for each in _PARAGRAPH_END.split(text) if _WORD.search(each))


def _outside_tables(text: str) -> Iterator[str]:
    depth = start = 0
    for edge in _TABLE_EDGE.finditer(text):
        if depth == 0:
            yield text[start : edge.start()] + _BREAK
        depth, start = depth + 1 if edge[1] else max(depth - 1, 0), edge.end()
    # A table may be closed by a template. Then it ends at the next heading.
    yield "".join(text[start:].partition("\n==")[1:]) if depth else text[start:]


def _check_nesting(text: str) -> None:
    """The tokeniser's time grows with the square of the brackets that are open."""
    braces = links = brackets = 0
    for mark in _BRACKET.findall(text):
        if mark == "[[":
            links += 1
        elif mark == "]]":
            links -= links > 0
        elif mark == "{{":
            braces += 1
        elif mark == "}}":
            braces -= braces > 0
        else:
            brackets += 1 if mark == "[" else -(brackets > 0)
        if braces + links + brackets > MAX_NESTING:
            raise ValueError(f"its markup has over {MAX_NESTING} brackets open at once")


def _expand(text: str) -> str:
    """Replace each template, link and entity by what a reader would see, from the inside out."""
    from mwparserfromhell.parser import CTokenizer  # type: ignore[attr-defined]

    # Each open construct is a list of its parts, and each part a list of its pieces.
    stack: list[list[list[str]]] = [[[]]]
    for token in CTokenizer().tokenize(text, 0, True):
        kind = type(token).__name__
        if kind == "Text":
            stack[-1][-1].append(token["text"])
        elif kind in _OPENERS:
            stack.append([[]])
        elif kind in _CLOSERS:
            parts = ["".join(part) for part in stack.pop()]
            stack[-1][-1].append(_CLOSERS[kind](parts))
        elif kind.endswith("Separator"):
            stack[-1].append([])
        else:
            stack[-1][-1].append(_MARKS.get(kind, ""))
    return "".join(stack[0][0])


def _link(parts: list[str]) -> str:
    target = parts[0].strip()
    if ":" in target and (_NOT_A_LINK.match(target) or (len(parts) == 1 and _OTHER_WIKI.match(target))):
        return ""
    return parts[-1] or target if len(parts) > 1 else target.removeprefix(":")


def _template(parts: list[str]) -> str:
    name = parts[0].strip().lower()
    values = [part.strip() for part in parts[1:] if _NAMED not in part]
    if name in _CHARACTERS:
        return _CHARACTERS[name]
    if name in _QUOTATIONS:
        named = (part.partition(_NAMED) for part in parts[1:])
        values += [value for key, _, value in named if key.strip() in ("text", "quote", "1")]
        return f"{_BREAK}{''.join(values[:1])}{_BREAK}"
    if values and name in ("convert", "cvt"):
        return " ".join(values[: 4 if _RANGE_WORDS.intersection(values[1:2]) else 2])
    if values and (name in _FIRST_ARGUMENT or name.startswith("lang-")):
        return values[0]
    if values and name in _LAST_ARGUMENT:
        return values[-1]
    return "" if _SILENT_TEMPLATE.match(name) else _GAP


_MARKS = {"TemplateParamEquals": _NAMED, "HTMLEntityNumeric": "#", "HTMLEntityHex": "x"}
_OPENERS = {"TemplateOpen", "ArgumentOpen", "WikilinkOpen", "ExternalLinkOpen", "HTMLEntityStart", "TagOpenOpen"}
_CLOSERS: dict[str, Callable[[list[str]], str]] = {
    "TemplateClose": _template,
    "ArgumentClose": lambda parts: _GAP,
    "WikilinkClose": _link,
    "ExternalLinkClose": lambda parts: parts[1] if len(parts) > 1 else _GAP,
    "HTMLEntityEnd": lambda parts: html.unescape(f"&{parts[0]};"),
    "TagCloseSelfclose": lambda parts: _BREAK,
    "TagCloseClose": lambda parts: _BREAK,
}
