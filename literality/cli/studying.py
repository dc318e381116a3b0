"""study and report."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import literality
from literality.cli.asking import where_option
from literality.cli.options import (
    METHOD_HELP,
    column_options,
    exact_option,
    json_option,
    method_options,
    open_index,
    run_option,
    scorer_options,
    together,
)
from literality.cli.output import print_json, print_table, shown

if TYPE_CHECKING:
    from scorer.studying.findings import Finding
    from scorer.studying.study import Study

study_options = together(
    click.option(
        "--corpus", "corpora", metavar="NAME", multiple=True, help="A corpus to study; repeat to compare several."
    ),
    where_option,
    click.option("--by", metavar="FIELD", help="Study each value of this field apart. Dates go by their year."),
    exact_option,
    click.option("--evidence", metavar="NAME", help="The corpus to score on. Default: the largest of those studied."),
    click.option("--method", metavar="NAME", help=METHOD_HELP),
    json_option,
    method_options,
)


@click.command()
@click.argument("phrases", metavar="PHRASES...", nargs=-1, required=True)
@click.option("--sample", "-n", type=int, help="How many occurrences to score in each corpus. Default: 100.")
@click.option("--all", "every", is_flag=True, help="Score every occurrence, not a sample.")
@click.option("--output", "-o", metavar="OUT", help="Write the occurrences to a .csv, .tsv, .jsonl or .xlsx.")
@run_option
@column_options("phrase")
@study_options
def study(phrases: tuple[str, ...], every: bool, as_json: bool, **given: Any) -> None:
    """Find how often phrases are used, and the share of each reading, in one corpus or several.

    PHRASES are phrases in quotes, or files of them:

    literality study "red tape" "on the table" --corpus news --corpus fiction
    """
    options = scorer_options(given)
    if every and options.setdefault("sample", None) is not None:
        raise click.UsageError("Give --sample or --all, not both.")
    found = literality.study(open_index(), phrases, **options)
    if as_json:
        print_json(map(asdict, found))
    else:
        _print_study(found)


@click.command()
@click.argument("phrase")
@click.option("--output", "-o", metavar="OUT.html", help="The page to write. Default: named after the phrase.")
@click.option("--sample", "-n", type=int, help="How many occurrences to score in each corpus. Default: 200.")
@click.option("--run", metavar="NAME", help="The run to save the occurrences to. Default: reports.")
@study_options
def report(phrase: str, output: str | None, as_json: bool, **given: Any) -> None:
    """Write one HTML page on how a phrase is used: its literality, senses and perturbations.

    literality report "heavy metal" --corpus news --corpus fiction
    """
    from scorer.reporting.report import page_name

    output = output or page_name(phrase)
    made = literality.report(open_index(), phrase, output=output, **scorer_options(given))
    if as_json:
        print_json([made.as_dict() | {"output": output}])
    else:
        _print_study(made.study)
        click.echo(output)


def _print_study(found: "Study") -> None:
    rows = [_brief(finding) for finding in found.findings]
    filled = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    print_table([{name: row[name] for name in filled} for row in rows])
    click.echo(
        f"Method {found.setup['method']}, on the evidence of {shown(found.setup['corpus'])}. In brackets are 95% "
        "intervals for other documents of the same kind; they do not cover the method's mistakes.",
        err=True,
    )


def _brief(finding: "Finding") -> dict[str, Any]:
    from scorer.networks.model import READINGS

    return {
        "phrase": finding.phrase,
        "corpus": finding.scope.corpus,
        "group": finding.scope.group,
        "count": finding.count,
        "per million": finding.per_million and finding.per_million.as_number(),
        "scored": finding.scored,
        **{name: finding.shares[name].as_percent() if finding.shares else None for name in READINGS},
        "mean score": finding.score.as_number() if finding.score and not finding.shares else None,
        "reason": finding.reason,
    }


COMMANDS = [study, report]
