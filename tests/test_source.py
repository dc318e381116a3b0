"""Rules for all the source. Imports run one way, as docs/architecture.md draws it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DRIVERS = ("psycopg", "elasticsearch", "sqlalchemy", "indexer.stores")
TASKS = tuple(f"scorer.{n}" for n in ("scanning", "discovering", "studying", "reporting", "evaluation", "training"))
BARRED = {
    "indexer": ("scorer", "literality"),
    "indexer/text": (*DRIVERS, "indexer.corpus", "indexer.lexical", "indexer.formats"),
    "indexer/formats": (*DRIVERS, "indexer.corpus", "indexer.lexical"),
    "indexer/stores": ("indexer.corpus", "indexer.lexical", "indexer.ingesting", "indexer.index"),
    "indexer/corpus": ("indexer.ingesting", "indexer.index", "indexer.snapshot"),
    "scorer": ("literality", *DRIVERS, "indexer.ingesting"),
    "scorer/encoder": ("scorer.blend", "scorer.skim", "scorer.methods", "scorer.evidence", *TASKS),
    **{f"scorer/{name}": ("scorer.scoring", *TASKS) for name in ("methods", "contexts")},
    "scorer/networks": ("scorer.scoring", "scorer.blend", "scorer.skim", *TASKS),
    "scorer/blend": ("scorer.scoring", "scorer.skim", *TASKS),
    "scorer/skim": ("scorer.scoring", "scorer.blend", *TASKS),
    "literality": DRIVERS[:3],
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (".".join(filter(None, (getattr(node, "module", None), each.name))) for each in node.names)


@pytest.mark.parametrize("folder", BARRED)
def test_source_run_one_way(folder):
    paths, barred = list((ROOT / folder).rglob("*.py")), tuple(f"{name}." for name in BARRED[folder])
    assert paths
    assert [(path.name, name) for path in paths for name in imported(path) if f"{name}.".startswith(barred)] == []


def test_no_group_repeats_possessively():
    """Before 3.11.5, Python matches (x)*+ wrongly, and Debian 12 has 3.11.2. (?>(x)*) means the same, and is safe."""
    paths = [path for folder in ("indexer", "scorer", "literality") for path in (ROOT / folder).rglob("*.py")]
    assert [path.name for path in paths if re.search(r"\)([*+?]|\{+[\d,]+}+)\+", path.read_text("utf-8"))] == []
