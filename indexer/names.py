"""The names of corpora, KBs, vector sets, runs and columns, and choosing among them."""

from collections.abc import Container, Sequence
from itertools import chain, count

from indexer.errors import InputError

DEFAULT = "default"
_MAX_CHARACTERS = 100


def checked_name(name: str, kind: str) -> str:
    if not name.strip() or len(name) > _MAX_CHARACTERS or not name.isprintable():
        raise InputError(f"The name of a {kind} needs 1 to {_MAX_CHARACTERS} printable characters.")
    return name


def free_name(name: str, taken: Container[str]) -> str:
    """For a column: `score`, or else `score_2` and so on."""
    return next(free for free in chain([name], (f"{name}_{n}" for n in count(2))) if free not in taken)


def unknown(name: str, kind: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"There is no {kind} named {name!r}. " + (f"There are: {', '.join(names)}." if names else "There is none yet.")
    )


def choose(name: str | None, kind: str, names: Sequence[str], *, built_in: str, option: str) -> str | None:
    """The one named, else `default`, else the user's only one, else the built-in one if it is there."""
    if name is not None:
        if name not in names:
            raise unknown(name, kind, names)
        return name
    own = [DEFAULT] if DEFAULT in names else [other for other in names if other != built_in]
    if len(own) > 1:
        raise InputError(f"Choose a {kind} with {option}: {', '.join(names)}.")
    return next(iter(own or names), None)
