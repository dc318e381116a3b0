"""Real servers for the whole test run, and a database of its own for each test.

The servers and WordNet are downloaded once, into pytest's cache folder. Servers that were already up
stay up.
"""

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from xxhash import xxh3_64_hexdigest

from indexer import local
from literality import Index, StoreError
from literality.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("LITERALITY_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def home(request):
    folder = request.config.cache.mkdir("home")
    were_up = any(server.running for server in local.status(folder))
    local.up(folder)
    yield folder
    if not were_up:
        local.down(folder)


@pytest.fixture(scope="session")
def new_database(home):
    """Makes a database, and returns its URL."""
    url, made = local.postgres(home), []

    def create(template="template0"):
        made.append(f"test_{uuid.uuid4().hex}")
        with psycopg.connect(url, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {made[-1]} TEMPLATE {template} STRATEGY file_copy")
        return f"{url}&dbname={made[-1]}"

    yield create
    with psycopg.connect(local.postgres(home), autocommit=True) as db:
        for name in made:
            db.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def with_wordnet(home, new_database, tmp_path_factory):
    """The name of a database that holds WordNet and nothing else. It is kept until the code that made it changes."""
    sources = ["migrations/**/*.py", "sql/**/*.sql", "indexer/text/*.py", "indexer/*/wordnet.py", "indexer/*/kb*.py"]
    files = sorted(path for source in sources for path in Path(__file__).parents[1].glob(source))
    name = f"wordnet_{xxh3_64_hexdigest(b''.join(map(Path.read_bytes, files)))}"
    with psycopg.connect(local.postgres(home), autocommit=True) as db:
        db.execute("SELECT pg_advisory_lock(hashtext(%s))", [name])
        if not db.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            made = _load_wordnet(home, new_database(), tmp_path_factory.mktemp("text") / "first.txt")
            db.execute(f"ALTER DATABASE {made} RENAME TO {name}")
    return name


def _load_wordnet(home, url, path):
    path.write_text("Counting installs WordNet.")
    with Index(postgres_url=url, home=home) as index:
        index.ingest(path)
        index.count("counting")
        index.drop("corpus", "default")
    return url.rpartition("=")[2]


@pytest.fixture
def index(home, new_database, with_wordnet, monkeypatch):
    """An empty store with WordNet, which commands and new Index objects find through the environment."""
    url = new_database(with_wordnet)
    monkeypatch.setenv("LITERALITY_HOME", str(home))
    monkeypatch.setenv("LITERALITY_POSTGRES_URL", url)
    with Index() as index:
        yield index
        with suppress(StoreError):
            for row in index.list("corpus"):
                index.drop("corpus", row["corpus"])
    with psycopg.connect(local.postgres(home), autocommit=True) as db:
        db.execute(f"DROP DATABASE {url.rpartition('=')[2]} WITH (FORCE)")


@pytest.fixture
def owner(index):
    """A connection that may change anything in the test's database."""
    with psycopg.connect(index.settings.postgres_url, autocommit=True) as db:
        db.execute("SET search_path = literality, public")
        yield db


@pytest.fixture
def write(tmp_path):
    """Writes text, or records as JSON Lines, and returns the path."""

    def write(name, content):
        if not isinstance(content, str):
            records = ({"text": each} if isinstance(each, str) else each for each in content)
            content = "".join(json.dumps(record) + "\n" for record in records)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    return write


@pytest.fixture
def tiny(index, write):
    """A corpus, vectors and a KB small enough to work the scores out by hand."""
    own = [
        "River heavy metal river.",
        "Guitar heavy metal guitar.",
        "Guitar heavy metals beam.",
        "Toxic heavy metal river.",
    ]
    perturbed = ["Beam dense metal.", "River dense metal.", "Guitar heavy alloy beam beam."]
    index.ingest(write("tiny.jsonl", [*own, *perturbed, "A purple beam."]))
    index.load_vectors(write("three.txt", "river 1 0 0\nguitar 0 1 0\nbeam 0 0 1\ntoxic 1 0 1\n"))
    senses = ["toxic river", "guitar", "Heavy metal: toxic"]
    index.load_kb(write("senses.jsonl", [{"phrase": "Heavy Metal", "text": text} for text in senses]))
    return index


@pytest.fixture
def cli():
    """Runs a command. With --json, `rows` holds what it printed."""

    def run(*arguments, status=0, answer=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=answer, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
