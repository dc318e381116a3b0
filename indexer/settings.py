"""Where the stores are. What is not given comes from the environment."""

import os
import re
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
    for name, schemes in (("postgres_url", "postgresql|postgres"), ("elasticsearch_url", "https|http")):
        if url := values[name]:
            values[name] = _checked(url, schemes, f"LITERALITY_{name.upper()}")
    return Settings(home_folder(home), **values)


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
