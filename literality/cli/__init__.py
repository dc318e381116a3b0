"""The command line: a thin mirror of the library."""

import io
import os
import sys
from typing import Any

import click

from indexer.batching import seldom_collecting
from literality import LiteralityError
from literality.cli import (
    asking,
    discovering,
    evaluating,
    housekeeping,
    ingesting,
    loading,
    querying,
    scanning,
    scoring,
    studying,
)

_MODULES = (scoring, scanning, discovering, studying, asking, querying, ingesting, loading, evaluating, housekeeping)


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks some of a corpus's letters
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LiteralityError as error:
            raise click.ClickException(str(error)) from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[command for module in _MODULES for command in module.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="literality")
def main() -> None:
    """How literally is this phrase meant, here? Start with `literality demo`."""
    click.get_current_context().with_resource(seldom_collecting())
    # Our matrix products are small, and BLAS's idle threads would spin on the cores that the encoders need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
