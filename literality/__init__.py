"""How literally is this phrase meant, here?

from literality import Index, Scorer

Scorer(Index()).score("heavy metal", "The river is polluted with heavy metals.").score
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexer.errors import InputError, LiteralityError, PartialLoadError, StoreError

if TYPE_CHECKING:
    from indexer.index import Index
    from scorer.discovering.discover import Discovery, discover
    from scorer.discovering.export import Exported, export
    from scorer.evaluation.report import evaluate
    from scorer.evaluation.sweep import sweep
    from scorer.evidence import Evidence, NoEvidenceError
    from scorer.reporting.report import report
    from scorer.result import Result
    from scorer.scanning.finds import Find
    from scorer.scanning.scan import scan, scan_text
    from scorer.scoring import Scorer
    from scorer.studying.study import study
    from scorer.training.train import train

__all__ = [
    "Discovery",
    "Evidence",
    "Exported",
    "Find",
    "Index",
    "InputError",
    "LiteralityError",
    "NoEvidenceError",
    "PartialLoadError",
    "Result",
    "Scorer",
    "StoreError",
    "discover",
    "evaluate",
    "export",
    "report",
    "scan",
    "scan_text",
    "study",
    "sweep",
    "train",
]

# Imported on first use, so that `literality --help` waits for none of them.
_HOMES = {
    "Discovery": "scorer.discovering.discover",
    "Evidence": "scorer.evidence",
    "Exported": "scorer.discovering.export",
    "Find": "scorer.scanning.finds",
    "Index": "indexer.index",
    "NoEvidenceError": "scorer.evidence",
    "Result": "scorer.result",
    "Scorer": "scorer.scoring",
    "discover": "scorer.discovering.discover",
    "evaluate": "scorer.evaluation.report",
    "export": "scorer.discovering.export",
    "report": "scorer.reporting.report",
    "scan": "scorer.scanning.scan",
    "scan_text": "scorer.scanning.scan",
    "study": "scorer.studying.study",
    "sweep": "scorer.evaluation.sweep",
    "train": "scorer.training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'literality' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
