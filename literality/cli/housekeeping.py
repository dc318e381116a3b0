"""up, down, status, upgrade, backup, restore, and listing and dropping what is loaded."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from indexer.names import unknown
from literality.cli.options import json_option, open_index
from literality.cli.output import print_json, print_rows, print_table

if TYPE_CHECKING:
    from indexer.index import Kind
    from indexer.status import Status

_KINDS: "dict[Kind, tuple[str, str]]" = {
    "corpus": ("corpus", "corpora"),
    "kb": ("KB", "knowledge bases"),
    "vectors": ("vector set", "sets of word vectors"),
    "model": ("model", "trained models"),
    "run": ("run", "runs of saved results"),
}

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.command()
@json_option
def up(as_json: bool) -> None:
    """Install and start the local servers. Other commands do so when they need to."""
    index = open_index()
    index.up()
    _print_status(index.status(), as_json)


@click.command()
def down() -> None:
    """Stop the local servers. What they hold is kept."""
    stopped = open_index().down()
    click.echo(f"Stopped {' and '.join(stopped)}." if stopped else "No local server was running.", err=True)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the servers, what is loaded, and any corpus on which the two disagree."""
    _print_status(open_index().status(), as_json)


@click.command()
def upgrade() -> None:
    """Migrate the stores, and load all that is otherwise loaded on first need. It is safe to interrupt."""
    from scorer.encoder.checkpoints import install_all

    index = open_index()
    index.upgrade()
    install_all(index.data_folder)
    click.echo("The stores are up to date.", err=True)


@click.command()
@click.argument("file")
@json_option
def backup(file: str, as_json: bool) -> None:
    """Write all that the local servers hold to one file. Others may score and ingest meanwhile."""
    print_rows([asdict(open_index().backup(file))], as_json)


@click.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Delete what this home holds, once the backup is restored beside it.")
@_yes_option
@json_option
def restore(file: str, replace: bool, yes: bool, as_json: bool) -> None:
    """Fill an empty home from a file that `backup` wrote."""
    index = open_index()
    if replace and not yes:
        _confirm(f"Replace all that the home {index.settings.home} holds, saved results included?")
    print_rows([asdict(index.restore(file, replace=replace))], as_json)


def _confirm(question: str) -> None:
    click.confirm(f"{question} (--yes skips this question)", abort=True, err=True)


def _print_status(state: "Status", as_json: bool) -> None:
    if as_json:
        print_json([asdict(state)])
    else:
        click.echo(f"Home: {state.home}")
        for server in state.servers:
            click.echo(f"{server.server}: {server.state}" + f", version {server.version}" * bool(server.version))
            for detail in filter(None, (server.address, server.note)):
                click.echo(f"  {detail}")
        for rows in filter(None, state.contents.values()):
            click.echo()
            print_table(rows)
        for fault in state.faults.values():
            click.echo(f"\n{fault}")
    if state.faults or any(server.state == "failing" for server in state.servers):
        sys.exit(1)


def _group(kind: "Kind", one: str, many: str) -> click.Group:
    group = click.Group(kind, help=f"List or drop {many}.")

    @group.command("list", help=f"List the {many}.")
    @json_option
    def list_them(as_json: bool) -> None:
        print_rows(open_index().list(kind), as_json, empty=f"There are no {many} yet.")

    @group.command(help=f"Delete a {one} for good.")
    @click.argument("name")
    @_yes_option
    def drop(name: str, yes: bool) -> None:
        index = open_index()
        if name not in (names := [row[kind] for row in index.list(kind)]):
            raise unknown(name, one, names)
        if not yes:
            _confirm(f"Delete the {one} {name!r} for good?")
        index.drop(kind, name)
        click.echo(f"Dropped the {one} {name!r}.", err=True)

    return group


COMMANDS = [up, down, status, upgrade, backup, restore, *(_group(kind, *names) for kind, names in _KINDS.items())]
