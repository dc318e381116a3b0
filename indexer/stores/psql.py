"""Letting other programs into Postgres: a URL for any client, and psql."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from indexer.errors import StoreError
from indexer.local.postgres_server import POSTGRES
from indexer.local.server import Server

_SECRET = re.compile("password|secret|^scram_")


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    environment: dict[str, str]


def client_url(url: str, search_path: str) -> str:
    """A URL with no secret in it, which libpq and SQLAlchemy read alike, and on which our views are found."""
    given = {name: each for name, each in _parameters(url, search_path).items() if not _SECRET.search(name)}
    user = f"{quote(given.pop('user'), safe='')}@" if "user" in given else ""
    place = ""
    if re.fullmatch(r"[\w.-]+", given.get("host", "")):
        place = given.pop("host") + (f":{given.pop('port')}" if "port" in given else "")
    database = quote(given.pop("dbname", ""), safe="")
    return f"postgresql://{user}{place}/{database}?{urlencode(given, safe='/,', quote_via=quote)}"


def has_password(url: str) -> bool:
    return bool(conninfo_to_dict(url).get("password"))


def psql_command(home: Path, url: str, search_path: str, *, write: bool) -> Command:
    """The home's own psql, which matches its server, or else the system's."""
    folders = os.pathsep.join([str(Server(POSTGRES, home).programs / "bin"), os.environ.get("PATH", os.defpath)])
    if not (program := shutil.which("psql", path=folders)):
        raise StoreError(
            "There is no psql on the PATH. Install it (Debian and Ubuntu: postgresql-client; Homebrew: libpq), "
            'or give a query: literality sql "SELECT * FROM phrases".'
        )
    given = _parameters(url, search_path)
    given["options"] += " -cjit=off" + ("" if write else " -cdefault_transaction_read_only=on")
    # Every account can read a program's arguments. psql asks for a key's password itself.
    environment = {**os.environ, **({"PGPASSWORD": given["password"]} if "password" in given else {})}
    public = make_conninfo("", **{name: each for name, each in given.items() if not _SECRET.search(name)})
    return Command([program, "--set=ON_ERROR_STOP=1", f"--dbname={public}"], environment)


def _parameters(url: str, search_path: str) -> dict[str, str]:
    given = {name: str(each) for name, each in conninfo_to_dict(url).items()}
    path = re.sub(r"[\\ ]", r"\\\g<0>", search_path.replace(", ", ","))
    return given | {"options": f"{given.get('options', '')} -csearch_path={path}".lstrip()}
