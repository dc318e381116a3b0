"""Every parameter of every method. The command line builds its options from this, so it imports nothing slow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from indexer.errors import InputError


def _number(default: float, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "help": meaning})


def _choice(*choices: str, meaning: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices, "help": meaning})


@dataclass(frozen=True)
class Parameters:
    alpha: float = _number(0.9, 0, 1, "α of equation 2: the weight of the global context against the local one.")
    lambda_: float = _number(0.1, 0, 1, "λ of equation 3: the weight of the corpus against the KB.")
    window: int = _number(20, 1, 100, "Words on each side of an occurrence.")
    min_windows: int = _number(10, 1, 2_000, "M of equation 1: the fewest windows in a local context.")
    base: float = _number(2.0, 1, 100, "The base of equation 1.")
    threshold: float = _number(0.5, -1, 1, "The similarity above which a KB candidate matches.")
    perturbations: int = _number(7, 1, 1_000, "How many of the most frequent perturbations to use.")
    list_length: int = _number(1_000, 1, 1_000_000, "The length of a ranked list.")
    similarity: str = _choice("cosine", "pearson", meaning="The measure of similarity.")
    max_windows: int = _number(100, 1, 100_000, "The size of the sample of a frequent phrase's windows.")
    k: int = _number(20, 1, 20, "How many neighbours to substitute.")
    neighbours_from: str = _choice("wordnet", "vectors", meaning="WordNet's siblings, or the co-occurrence space.")
    substitute: str = _choice("head", "verb", "noun", "both", meaning="Which word its neighbours replace.")
    weighting: str = _choice("ltu", "ppmi", "t-test", "ratio", meaning="The weighting of co-occurrence counts.")
    cooccurrence_window: int = _number(5, 1, 20, "Words on each side that count as co-occurring.")
    context_words: int = _number(50_000, 1, 200_000, "How many of the most frequent words are dimensions.")
    model: str = field(default="", metadata={"help": "The trained model. Default: the method's name, else `shipped`."})

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value, name = getattr(self, parameter.name), public_name(parameter.name)
            if choices := parameter.metadata.get("choices"):
                if value not in choices:
                    raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
                continue
            if "range" not in parameter.metadata:
                continue
            low, high = parameter.metadata["range"]
            kind: Any = type(parameter.default)
            if not (isinstance(value, Real) and low <= value <= high and kind(value) == value):
                whole = "a whole number" if kind is int else "a number"
                raise InputError(f"{name} must be {whole} from {low:,} to {high:,}, not {value!r}.")
            object.__setattr__(self, parameter.name, kind(value))


def public_name(name: str) -> str:
    """Only Python needs the underscore in `lambda_`."""
    return name.removesuffix("_")


def defaults(*names: str, **own: Any) -> Mapping[str, Any]:
    """The parameters that a method takes: these at their usual values, and those at its own."""
    return {name: getattr(Parameters, name) for name in names} | own
