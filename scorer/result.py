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
    reading: str | None = None  # literal, idiomatic or name; only `blend` and `skim` give it and the next three
    confidence: float | None = None  # the chance that the reading is right
    chances: dict[str, float] | None = None  # of each reading
    evidence: dict[str, int] | None = None  # how much of each kind there was
    reason: str | None = None
    corpus: str
    kbs: list[str]
    vectors: str | None
    parameters: dict[str, Any]
    seen_in_training: bool = False  # a trained method has met this phrase, so its score here is no test
    explanation: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def setup(self) -> dict[str, Any]:
        """What made it."""
        return {name: getattr(self, name) for name in ("method", "corpus", "kbs", "vectors", "parameters")}

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "explanation" or value is not None}
