"""The methods, by name. Those from a paper have its values for defaults."""

from collections.abc import Callable
from functools import partial
from typing import Any

from indexer.names import unknown
from scorer.contexts.representations import as_embeddings, as_ranked_lists
from scorer.evidence import Evidence
from scorer.method import Method
from scorer.methods.baseline import baseline
from scorer.methods.blend import blend
from scorer.methods.crm import Contexts, crm, window_contexts
from scorer.methods.crm_words import word_contexts
from scorer.methods.custom import OwnFunction, imported, own_method
from scorer.methods.lstm import Steps, context_steps, lstm, word_steps
from scorer.methods.neighbours import neighbours
from scorer.methods.skim import skim
from scorer.parameters import Parameters, defaults

DEFAULT_METHOD = "blend"

# The methods that can be swept, and those that can be trained.
CONTEXTS: dict[str, Callable[[Evidence, Parameters], Contexts]] = {
    "crm": partial(window_contexts, as_embeddings),
    "crm-ranked": partial(window_contexts, as_ranked_lists),
    "crm-words": word_contexts,
}
STEPS: dict[str, Steps] = {"lstm": word_steps, "lstm-crm": context_steps}

_WINDOWS = ("window", "perturbations", "similarity", "max_windows")
_CRM = (*_WINDOWS, "min_windows", "base", "threshold", "alpha")
_WORDS = ("alpha", "lambda_", "threshold", "perturbations", "similarity")
_NEIGHBOURS = ("k", "neighbours_from", "substitute", "weighting", "cooccurrence_window", "context_words")
_PHRASE_ONLY: dict[str, Any] = {"uses_scenario": False, "uses_kbs": False}

METHODS = {
    method.name: method
    for method in (
        Method(
            "blend",
            blend,
            defaults(model="blend"),
            uses_windows=False,
            uses_vectors=False,
            held_out=partial(blend, held_out=True),
        ),
        Method(
            "skim",
            skim,
            defaults(model="skim"),
            uses_windows=False,
            uses_vectors=False,
            uses_kbs=False,
            held_out=partial(skim, held_out=True),
        ),
        Method("crm", partial(crm, CONTEXTS["crm"]), defaults(*_CRM, "lambda_")),
        Method(
            "crm-ranked",
            partial(crm, CONTEXTS["crm-ranked"]),
            defaults(*_CRM, "list_length", alpha=0.1, lambda_=0.5),
            uses_vectors=False,
        ),
        Method("crm-words", partial(crm, CONTEXTS["crm-words"]), defaults(*_WORDS), uses_windows=False),
        Method("baseline", partial(baseline, as_embeddings), defaults(*_WINDOWS), **_PHRASE_ONLY),
        Method(
            "baseline-ranked",
            partial(baseline, as_ranked_lists),
            defaults(*_WINDOWS, "list_length"),
            uses_vectors=False,
            **_PHRASE_ONLY,
        ),
        Method("lstm", partial(lstm, STEPS["lstm"]), defaults(model="lstm"), uses_windows=False, **_PHRASE_ONLY),
        Method("lstm-crm", partial(lstm, STEPS["lstm-crm"]), defaults(*_CRM, model="lstm-crm")),
        Method(
            "neighbours",
            neighbours,
            defaults(*_NEIGHBOURS),
            uses_windows=False,
            uses_vectors=False,
            uses_cooccurrence=True,
            **_PHRASE_ONLY,
        ),
    )
}

AnyMethod = str | Method | OwnFunction


def find_method(method: AnyMethod) -> Method:
    """One of ours by name, or the user's own: a function, or `file.py:function` or `module:function`."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return own_method(method, METHODS)
    if ":" in method:
        return own_method(imported(method), METHODS)
    if method not in METHODS:
        raise unknown(method, "method", list(METHODS))
    return METHODS[method]
