"""up, down, status, upgrade, and listing and dropping what is loaded."""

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
    "run": ("run", "runs of saved scores"),
}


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
    """Show the servers, and what is loaded."""
    _print_status(open_index().status(), as_json)


@click.command()
def upgrade() -> None:
    """Migrate the stores, and load all that is otherwise loaded on first need."""
    open_index().upgrade()
    click.echo("The stores are up to date.", err=True)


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
    if any(server.state == "failing" for server in state.servers):
        sys.exit(1)


def _group(kind: "Kind", one: str, many: str) -> click.Group:
    group = click.Group(kind, help=f"List or drop {many}.")

    @group.command("list", help=f"List the {many}.")
    @json_option
    def list_them(as_json: bool) -> None:
        print_rows(open_index().list(kind), as_json, empty=f"There are no {many} yet.")

    @group.command(help=f"Delete a {one} for good.")
    @click.argument("name")
    @click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
    def drop(name: str, yes: bool) -> None:
        index = open_index()
        if name not in (names := [row[kind] for row in index.list(kind)]):
            raise unknown(name, one, names)
        if not yes:
            click.confirm(f"Delete the {one} {name!r} for good? (--yes skips this question)", abort=True, err=True)
        index.drop(kind, name)
        click.echo(f"Dropped the {one} {name!r}.", err=True)

    return group


COMMANDS = [up, down, status, upgrade, *(_group(kind, *names) for kind, names in _KINDS.items())]
