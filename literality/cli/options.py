"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

import literality
from indexer.names import DEFAULT
from scorer.parameters import Parameters, public_name

if TYPE_CHECKING:
    from literality import Index

Command = TypeVar("Command", bound=Callable[..., Any])

METHOD_HELP = (
    "blend (the default), skim, crm, crm-ranked, crm-words, baseline, baseline-ranked, neighbours, lstm, lstm-crm, "
    "or your own as FILE.py:FUNCTION."
)

run_option = click.option("--run", metavar="NAME", default=DEFAULT, help="The run to save the scores to.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
corpus_option = click.option("--corpus", metavar="NAME", help="The corpus to read, if there are several.")
encoding_option = click.option("--encoding", metavar="NAME", help="The files' encoding, if not UTF-8.")
exact_option = click.option("--exact", is_flag=True, help="Match this form only, with no inflections.")


def open_index() -> "Index":
    return click.get_current_context().with_resource(literality.Index())


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def column_options(*roles: str) -> Callable[[Command], Command]:
    return together(
        *(
            click.option(f"--{role}-column", metavar="NAME", help=f"The column of each {role}, if named otherwise.")
            for role in roles
        )
    )


def evidence_options(command: Command) -> Command:
    """What to score from, and every parameter. `scorer_options` turns their values into keywords."""
    return corpus_option(method_options(command))


def method_options(command: Command) -> Command:
    """`evidence_options`, for a command that chooses its corpora in its own way."""
    parameters = [
        click.option(
            f"--{public_name(each.name).replace('_', '-')}",
            each.name,
            type=click.Choice(each.metadata["choices"]) if "choices" in each.metadata else type(each.default),
            help=each.metadata["help"],
        )
        for each in fields(Parameters)
    ]
    return together(
        click.option("--kb", "kbs", metavar="NAME", multiple=True, help="A KB to use; repeat for more. Default: all."),
        click.option("--no-kb", is_flag=True, help="Use no KB."),
        click.option("--vectors", metavar="NAME", help="The word vectors to use, if there are several."),
        *parameters,
    )(command)


def scorer_options(given: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in given.items() if value not in (None, ()) and name != "no_kb"}
    if given["no_kb"]:
        if "kbs" in options:
            raise click.UsageError("Give --kb or --no-kb, not both.")
        options["kbs"] = []
    return options
