"""A researcher's own method: any function from a phrase's evidence to a score."""

import math
import pkgutil
import runpy
from collections.abc import Callable
from numbers import Real
from pathlib import Path

from indexer.errors import InputError
from scorer.evidence import Evidence, NoEvidenceError
from scorer.method import Method, Outcome
from scorer.parameters import Parameters, defaults

OwnFunction = Callable[[Evidence], float | None]


def own_method(function: OwnFunction) -> Method:
    name = getattr(function, "__name__", type(function).__name__)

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
        found = runpy.run_path(where).get(name)
    else:
        raise InputError(f"{where} does not exist. Check the path.")
    if not callable(found):
        raise InputError(f"{where} has no function named {name!r}.")
    return found
