"""The methods, by name, each with its paper's values for defaults."""

from functools import partial

from scorer.method import Method
from scorer.methods.crm import crm
from scorer.parameters import defaults
from scorer.representations import as_embeddings, as_ranked_lists

DEFAULT_METHOD = "crm"

_CRM = ("window", "min_windows", "base", "threshold", "perturbations", "similarity", "max_windows")

METHODS = {
    method.name: method
    for method in (
        Method("crm", partial(crm, as_embeddings), defaults("alpha", "lambda_", *_CRM)),
        Method(
            "crm-ranked",
            partial(crm, as_ranked_lists),
            defaults(*_CRM, "list_length", alpha=0.1, lambda_=0.5),
            uses_vectors=False,
        ),
    )
}
