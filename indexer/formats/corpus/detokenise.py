"""Joining a tagger's tokens into text as it would be written, so that both give the same words."""

import re

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "``": "“", "''": "”"}
# Each of these opens with a space, which lets the regular expression engine leap from one token to the next.
_PENN = re.compile(rf" ({'|'.join(_BRACKETS)})(?= )")
_CLINGS_LEFT = re.compile(
    r" (?=(?:[.,;:!?%…)\]}”»]+|(?i:n['’]t|['’](?:s|d|m|ll|re|ve))|(?<=[gG]on )na|(?<=[wW]an )na|(?<=[gG]ot )ta) )"
)
_CLINGS_RIGHT = re.compile(r" ([(\[{“‘«$£€]|(?i:[cdjlmnst]|qu)['’]) ")
_QUOTED = re.compile(r""" (["']) ([^"'\n]*+(?>(?:(?<! )'[^"'\n]*+)*))(?<= )\1(?=[\s.,;:!?)])""")
_POSSESSIVE = re.compile(r" (?:(?<=s )(?=' )|(?=’ ))")


def detokenise(tokens: str) -> str:
    """`tokens` has a space on both sides of each token, and may have a newline, so set off, after a sentence."""
    text = _PENN.sub(lambda token: f" {_BRACKETS[token[1]]}", tokens)
    text = _CLINGS_RIGHT.sub(r" \1", _CLINGS_LEFT.sub("", text))
    text = _POSSESSIVE.sub("", _QUOTED.sub(lambda quoted: f" {quoted[1]}{quoted[2][:-1]}{quoted[1]}", text))
    return text.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
