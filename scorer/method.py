"""What a method is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from scorer.evidence import Evidence
from scorer.parameters import Parameters


@dataclass(frozen=True)
class Outcome:
    score: float
    explain: Callable[[], dict[str, Any]] = dict  # called only on request, since it may query the stores


@dataclass(frozen=True)
class Method:
    name: str
    function: Callable[[Evidence, Parameters], Outcome]
    defaults: Mapping[str, Any]  # the parameters that it takes
    uses_windows: bool = True
    uses_vectors: bool = True
    uses_kbs: bool = True
    uses_cooccurrence: bool = False
