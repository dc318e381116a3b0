"""The user's choices about how a corpus is read."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    text_field: str | None = None
    language: str | None = None
    whole_pages: bool = False
    keep_repeats: bool = False
