"""evaluate, sweep and train."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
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
    together,
)
from literality.cli.output import print_json, print_table, shown

if TYPE_CHECKING:
    from literality import Scorer
    from scorer.evaluation.report import Evaluation
    from scorer.evaluation.sweep import Sweep

_ROLES = ("phrase", "scenario", "rating")
_HEADINGS = {"scored": "scored rows", "real_scenarios": "real scenarios"}

_rated_file_options = together(json_option, column_options(*_ROLES), evidence_options)
_plot_option = click.option("--plot", metavar="OUT", help="Also draw the results, to a .png, .svg or .pdf.")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--method", "methods", metavar="NAME", multiple=True, help=f"Repeat for more: {METHOD_HELP}")
@_plot_option
@click.option("--no-trivial", "trivial", flag_value=False, default=True, help="Leave out the trivial predictors.")
@run_option
@_rated_file_options
def evaluate(
    files: tuple[str, ...], methods: tuple[str, ...], plot: str | None, trivial: bool, as_json: bool, **options: Any
) -> None:
    """Compare methods with the ratings in files.

    Each file has the columns phrase, rating and perhaps scenario. A higher rating must mean more literal.
    """
    columns = _columns(options)
    evaluations = literality.evaluate(_scorers(methods, options), files, plot=plot, trivial=trivial, **columns)
    if as_json:
        print_json(each.as_dict() for each in evaluations)
        return
    for _, group in groupby(evaluations, key=lambda each: each.file):
        _print_evaluations(list(group))
    click.echo("In brackets: 95% intervals over phrases. A row with no score takes the method's median score.")


@click.command()
@click.argument("file")
@click.option("--method", "methods", metavar="NAME", multiple=True, help="crm (the default), crm-ranked or crm-words.")
@click.option("--steps", default=10, show_default=True, help="Steps from 0 to 1, on each axis.")
@click.option("--measure", type=click.Choice(["spearman", "pearson"]), default="spearman", help="What to maximise.")
@_plot_option
@_rated_file_options
def sweep(
    file: str, methods: tuple[str, ...], steps: int, measure: str, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Try a grid of α and λ against the ratings in a file."""
    if options["alpha"] is not None or options["lambda_"] is not None:
        raise click.UsageError("A sweep tries every --alpha and --lambda. To try one pair, use evaluate.")
    columns = _columns(options)
    sweeps = literality.sweep(
        _scorers(methods or ["crm"], options), file, steps=steps, measure=measure, plot=plot, **columns
    )
    if as_json:
        print_json(each.as_dict() for each in sweeps)
        return
    for each in sweeps:
        _print_sweep(each)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--method", metavar="NAME", help="blend (the default), lstm or lstm-crm.")
@click.option("--from-scratch", is_flag=True, help="Build blend anew, and not from the shipped model.")
@click.option("--seed", default=0, show_default=True, help="The seed of every random choice.")
@click.option("--seeds", default=5, show_default=True, help="How many splits to train and test an LSTM on.")
@_rated_file_options
def train(files: tuple[str, ...], from_scratch: bool, seed: int, seeds: int, as_json: bool, **options: Any) -> None:
    """Adapt the default method to the ratings in files, or fit another."""
    from scorer.training.networks import BlendTraining

    columns = _columns(options)
    scorer = literality.Scorer(open_index(), **scorer_options(options))
    report = literality.train(scorer, files, from_scratch=from_scratch, seed=seed, seeds=seeds, **columns)
    if as_json:
        print_json([asdict(report)])
        return
    if isinstance(report, BlendTraining):
        print_table(report.files)
        if any((each.get("shipped") or -1) > (each["trained"] or -1) for each in report.files):
            click.echo(f"The shipped model did better. To undo this, run `literality model drop {report.model}`.")
        default = report.model == report.method
        use = "It is now the default here; --model shipped" if default else f"--model {report.model}"
        click.echo(
            "\nEach row was scored by the one of five members that never saw its phrase.\n"
            f"Stored the model {report.model!r}, from {report.rows:,} rows of {report.phrases:,} phrases. "
            f"{use} chooses {'ours' if default else 'it'}."
        )
        return
    print_table(report.seeds)
    click.echo(
        f"\nOn the test parts: Spearman {_figure(report.spearman)} ± {_figure(report.spearman_sd)}, "
        f"Pearson {_figure(report.pearson)} ± {_figure(report.pearson_sd)} (mean ± standard deviation).\n"
        f"Used {report.rows:,} rows; {report.unusable:,} more had no evidence. Stored the model {report.model!r}."
    )


def _columns(options: dict[str, Any]) -> dict[str, Any]:
    return {f"{role}_column": options.pop(f"{role}_column") for role in _ROLES}


def _scorers(methods: Sequence[str], options: dict[str, Any]) -> "list[Scorer]":
    from scorer.scoring import scorers_for

    names = [name.strip() for given in methods for name in given.split(",")]
    return scorers_for(open_index(), names, **scorer_options(options))


def _print_evaluations(evaluations: "Sequence[Evaluation]") -> None:
    whole = max(evaluations, key=lambda each: each.rows)
    facts = {"rows": whole.rows, "real scenarios": whole.real_scenarios, "pairs within a phrase": whole.pairs}
    click.secho(f"{shown(whole.file)}: " + ", ".join(f"{n:,} {what}" for what, n in facts.items() if n), bold=True)
    names = dict.fromkeys(name for each in evaluations for name in each.figures)
    print_table(
        [
            {
                "method": f"({each.method})" if each.trivial else each.method,
                "scored": f"{each.scored:,}/{each.rows:,}",
                **{_heading(name): _with_interval(each, name) for name in names},
            }
            for each in evaluations
        ]
    )
    for each in evaluations:
        if each.cross_validated:
            click.echo(
                f"{each.method} was trained on the phrases of {each.cross_validated:,} of these rows, so its figures "
                "are cross-validated: each was scored by the one of its five members that never saw the phrase."
            )
    click.echo()


def _heading(name: str) -> str:
    return next((f"on {words}" for end, words in _HEADINGS.items() if name.endswith(end)), name)


def _with_interval(evaluation: "Evaluation", name: str) -> str | None:
    if (interval := evaluation.intervals.get(name)) is None:
        return None
    return f"{evaluation.figures[name]:6.3f} [{interval[0]:.2f}, {interval[1]:.2f}]"


def _print_sweep(sweep: "Sweep") -> None:
    click.secho(
        f"{sweep.method} on {shown(sweep.file)}: {sweep.measure}, {sweep.coverage:.0%} of rows scored", bold=True
    )
    rows = zip(sweep.values, sweep.grid.tolist(), strict=True)
    print_table(
        [
            {
                "λ \\ α": f"{lambda_:.3g}",
                **{f"{a:6.3g}": f"{cell:6.3f}" for a, cell in zip(sweep.values, row, strict=True)},
            }
            for lambda_, row in reversed(list(rows))
        ]
    )
    click.echo(
        f"Best: α {sweep.best_alpha:.3g}, λ {sweep.best_lambda:.3g}. Tuned on all rows: {sweep.tuned:.3f}. "
        f"On held-out phrases: {_figure(sweep.held_out)}.\n"
    )


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


COMMANDS = [evaluate, sweep, train]
