"""Where the stores are. What is not given comes from the environment."""

import os
import re
import socket
from dataclasses import dataclass, field
from pathlib import Path

from indexer.errors import InputError
from indexer.home import home_folder

_ONE_LOGIN = re.compile(r"[^/]+://([^/?#@]*@)?[^@]*")


@dataclass(frozen=True)
class Settings:
    home: Path
    postgres_url: str | None = field(repr=False)
    elasticsearch_url: str | None = field(repr=False)
    elasticsearch_api_key: str | None = field(repr=False)
    elasticsearch_ca_certs: str | None


def read_settings(home: str | os.PathLike[str] | None, **given: str | None) -> Settings:
    values = {
        name: (value or os.environ.get(f"LITERALITY_{name.upper()}", "")).strip() or None
        for name, value in given.items()
    }
    if url := values["postgres_url"]:
        values["postgres_url"] = _checked(url, "postgresql|postgres", "LITERALITY_POSTGRES_URL")
    if url := values["elasticsearch_url"]:
        search_nodes(url)
    return Settings(home_folder(home), **values)


def machine_name() -> str:
    """What the ledger calls this machine."""
    return os.environ.get("LITERALITY_MACHINE", "").strip() or socket.gethostname()


def search_nodes(urls: str) -> list[str]:
    """A URL for each node, from `http://a:9200,http://b:9200` or `http://a:9200,b:9200`. All get the one login."""
    name = "LITERALITY_ELASTICSEARCH_URL"
    logins, places = set(), []
    for url in re.split(r"\s*,\s*(?=https?://)", urls.rstrip(", ")):
        scheme, _, rest = _checked(url, "https|http", name).partition("://")
        login, _, rest = rest.rpartition("@")
        hosts, slash, path = rest.partition("/")
        if "," in path:
            raise InputError(f"In {name}, give each node its own https:// or http://, or leave out the slashes.")
        logins |= {login + "@"} if login else set()
        places += [(scheme, host.strip() + slash + path) for host in hosts.split(",")]
    if len(logins) > 1 or len({scheme for scheme, _ in places}) > 1:
        raise InputError(f"The nodes in {name} must share one login, and all use https or all http.")
    if not all(place.partition("/")[0] for _, place in places):
        raise InputError(f"A node in {name} has no host. Write https://host:9200,other-host:9200.")
    return list(dict.fromkeys(f"{scheme}://{''.join(logins)}{place}" for scheme, place in places))


def _checked(url: str, schemes: str, name: str) -> str:
    """A parser would take part of a badly written password for the host, and errors would then print it."""
    url = re.sub(r"^postgresql\+\w+:", "postgresql:", url)
    if not re.match(f"({schemes})://", url):
        raise InputError(f"{name} must start with {schemes.split('|')[0]}://")
    if not _ONE_LOGIN.fullmatch(url):
        raise InputError(f"In {name}, percent-encode the login: write @ as %40, / as %2F, ? as %3F and # as %23.")
    return url


def without_secrets(url: str) -> str:
    return re.sub(r"(password=)[^&]*", r"\1***", re.sub(r"://[^/]*@", "://", url))
