"""A score, with everything that made it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Result:
    """A higher score is more literal. Without evidence it is None, and `reason` says why."""

    phrase: str
    scenario: str | None
    method: str
    score: float | None = None
    reason: str | None = None
    corpus: str
    kbs: list[str]
    vectors: str | None
    parameters: dict[str, Any]
    seen_in_training: bool = False  # a trained method has met this phrase, so its score here is no test
    explanation: dict[str, Any] | None = field(default=None, repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "explanation" or value is not None}
