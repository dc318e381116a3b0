"""A researcher's own method: any function from a phrase's evidence to a score."""

import math
import pkgutil
import runpy
import sys
from collections.abc import Callable, Container
from numbers import Real
from pathlib import Path

from indexer.errors import InputError
from scorer.evidence import Evidence, NoEvidenceError
from scorer.method import Method, Outcome
from scorer.parameters import Parameters, defaults

OwnFunction = Callable[[Evidence], float | None]


def own_method(function: OwnFunction, taken: Container[str]) -> Method:
    """Its scores are saved under its name, so one that would not tell it from another gains its place."""
    name = getattr(function, "__name__", type(function).__name__)
    if (name in taken or name == "<lambda>") and (code := getattr(function, "__code__", None)):
        name = f"{Path(code.co_filename).name}:{code.co_firstlineno}:{name}"

    def outcome(evidence: Evidence, _: Parameters) -> Outcome:
        score: object = function(evidence)
        if score is not None and not isinstance(score, Real):
            raise InputError(f"{name} must return a number or None, not {type(score).__name__}.")
        if score is None or not math.isfinite(score):
            raise NoEvidenceError(f"{name} returned {score}")
        return Outcome(float(score))

    # Windows are still there to be asked for; they are only not fetched in advance.
    return Method(name, outcome, defaults("window", "perturbations", "max_windows"), uses_windows=False)


def imported(reference: str) -> OwnFunction:
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        try:
            found = pkgutil.resolve_name(reference)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"Cannot import {reference}: {error}. For a file, write FILE.py:{name}.") from error
    elif Path(where).is_file():
        sys.path.append(str(Path(where).resolve().parent))  # as for a script, so it can import its neighbours
        found = runpy.run_path(where).get(name)
    else:
        raise InputError(f"{where} does not exist. Check the path.")
    if not callable(found):
        raise InputError(f"{where} has no function named {name!r}.")
    return found
