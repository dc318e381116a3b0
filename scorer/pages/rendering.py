"""Filling a template. Every value is escaped, so users' text stays text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from indexer.atomic import whole_or_absent
from indexer.errors import InputError
from indexer.formats.files import AnyPath

_EXTENSIONS = (".html", ".htm")


def render(template: str, **values: Any) -> str:
    """A page, from the template of this name in this folder."""
    return _environment().get_template(template).render(values)


@contextmanager
def page_file(path: AnyPath) -> Iterator[Callable[[str], object]]:
    """A function that writes a page, whole or not at all. A bad path fails before the work that fills the page."""
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InputError(f"The name of a page must end in .html, which {path} does not.")
    with whole_or_absent(Path(path)) as temporary:
        yield lambda page: temporary.write_text(page, "utf-8", "replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("scorer.pages", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": "{:.0%}".format, "score": "{:.2f}".format}
    return environment
