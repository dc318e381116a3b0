"""demo and score."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

import literality
from literality.cli.options import (
    METHOD_HELP,
    column_options,
    evidence_options,
    json_option,
    open_index,
    run_option,
    scorer_options,
)
from literality.cli.output import print_json, print_lines, print_rows, print_table, shown

if TYPE_CHECKING:
    from literality import Result


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Set up everything, load the starter text and score some examples."""
    from scorer.demo import run_demo

    results = run_demo(open_index())
    if as_json:
        print_json(result.as_dict() for result in results)
        return
    print_table([_brief(result) for result in results])
    click.echo(
        f"\nHigher is more literal. {_made_by(results[0])}\n"
        "Next:\n"
        '  literality score "heavy metal" --in "Their heavy metal album topped the charts." --explain\n'
        "  literality ingest YOUR-TEXTS/\n"
        "  literality down",
        err=True,
    )


@click.command()
@click.argument("phrase", required=False)
@click.option("--in", "scenario", metavar="TEXT", help="The scenario: the text that the phrase is used in.")
@click.option("--file", metavar="IN", help="Score each row of a file with the columns phrase and scenario.")
@click.option("--output", "-o", metavar="OUT", help="Write its rows and results to a .csv, .tsv, .jsonl or .xlsx.")
@click.option("--method", metavar="NAME", help=METHOD_HELP)
@click.option("--explain", is_flag=True, help="Show the evidence.")
@run_option
@json_option
@column_options("phrase", "scenario")
@evidence_options
def score(
    phrase: str | None,
    scenario: str | None,
    file: str | None,
    output: str | None,
    explain: bool,
    as_json: bool,
    phrase_column: str | None,
    scenario_column: str | None,
    **options: Any,
) -> None:
    """Score how literally a phrase is meant. Higher is more literal.

    literality score "heavy metal" --in "The river is polluted with heavy metals."

    The parameters of the papers' methods default to the papers' values.
    """
    if (phrase is None) == (file is None):
        raise click.UsageError("Give either a PHRASE, in quotes, or --file.")
    if file is not None and scenario is not None:
        raise click.UsageError("--in goes with a PHRASE. A file holds its scenarios in a column.")
    if file is None and output:
        raise click.UsageError("--output goes with --file.")
    scorer = literality.Scorer(open_index(), **scorer_options(options))
    if file is None:
        results = [scorer.score(phrase or "", scenario, explain=explain)]
    else:
        columns = {"phrase_column": phrase_column, "scenario_column": scenario_column}
        results = scorer.score_file(file, output, explain=explain, **columns)
    if as_json:
        print_json(result.as_dict() for result in results)
    elif not output and (explain or file is None):
        for result in results:
            _print_result(result)
    elif not output:
        print_rows([_brief(result) | {"reason": result.reason} for result in results], as_json, empty="No rows.")


def _brief(result: "Result") -> dict[str, Any]:
    reading = {"reading": result.reading} if result.method in ("blend", "skim") else {}
    return {"score": result.score, **reading, "phrase": result.phrase, "scenario": result.scenario}


def _made_by(result: "Result") -> str:
    sources = {"Method": result.method, "corpus": result.corpus, "KBs": result.kbs, "vectors": result.vectors}
    return "; ".join(f"{name} {shown(value)}" for name, value in sources.items() if value) + "."


def _print_result(result: "Result") -> None:
    verdict = f"no score: {result.reason}" if result.score is None else shown(result.score)
    if result.reading:
        verdict += f", {result.reading} ({result.confidence:.0%} sure)"
    click.echo(f"{shown(result.phrase)}: {click.style(verdict, bold=True)}")
    if result.evidence:
        amounts = {name: amount for name, amount in result.evidence.items() if name != "scenario"}
        source = "the scenario" if result.evidence["scenario"] else "no scenario, so this is its usual literality"
        click.echo(f"Evidence: {source}{f'; {shown(amounts)}' * bool(amounts)}.")
    click.echo(_made_by(result))
    if result.explanation is not None:
        click.echo(f"Parameters: {shown(result.parameters)}.\nScenario: {shown(result.scenario, 'none')}")
        _print_explanation(result.explanation)


def _print_explanation(explanation: Mapping[str, Any]) -> None:
    for name, value in explanation.items():
        title = name.replace("_", " ").capitalize()
        if not isinstance(value, list):
            click.echo(f"{title}: {shown(value)}")
        elif not value:
            click.echo(f"\n{title}: none")
        else:
            click.echo(f"\n{title}" + " (how much each adds to the score)" * (name in ("reasons", "words")))
            if name == "windows":
                print_lines(value, indent="  ")
            elif name == "reasons":
                for reason in value:
                    opening = f"  {reason['change']:+.2f}  {reason['evidence']:<8}  "
                    click.echo(click.wrap_text(shown(reason["why"]), 110, opening, " " * len(opening)))
            else:
                print_table(value, indent="  ", fit=True)
    click.echo()


COMMANDS = [demo, score]
