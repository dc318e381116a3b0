"""What a method is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from scorer.parameters import Parameters, public_name

if TYPE_CHECKING:
    from scorer.evidence import Evidence


@dataclass(frozen=True)
class Outcome:
    score: float
    explain: Callable[[], dict[str, Any]] = dict  # called only on request, since it may query the stores
    seen_in_training: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)  # further fields of the result
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those whose values only the method could settle


@dataclass(frozen=True)
class Method:
    """What it does not use is neither installed, fetched nor named in its results."""

    name: str
    function: Callable[["Evidence", Parameters], Outcome]
    defaults: Mapping[str, Any]  # the parameters that it takes
    uses_scenario: bool = True
    uses_windows: bool = True
    uses_vectors: bool = True
    uses_kbs: bool = True
    uses_cooccurrence: bool = False
    # For a trained method, the same function from a model that never saw the phrase.
    held_out: Callable[["Evidence", Parameters], Outcome] | None = None

    def values(self, parameters: Parameters) -> dict[str, Any]:
        taken = (each.name for each in fields(parameters) if each.name in self.defaults)
        return {public_name(name): getattr(parameters, name) for name in taken}
