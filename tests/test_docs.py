"""The examples in the README and the docs work, and nothing that users can type is left out of them."""

import re
import shlex
from pathlib import Path

import pytest
from xopen import xopen

from literality.cli import main
from literality.cli.options import METHOD_HELP
from scorer.methods import METHODS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These would stop the test run's servers, download the default vectors, or need PyTorch.
ONLY_PARSED = re.compile(r"literality (down|demo|upgrade|train)|lstm")


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("literality ")]


@pytest.fixture
def files(tiny, write, tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    write("news/a.txt", "Toxic heavy metal river. Beam dense metal. They lend money. They pay money to the bank.")
    write("phrases.csv", "phrase,scenario\nheavy metal,A toxic river\nred tape,\n")
    write("ratings.tsv", "phrase\trating\nheavy metal\t1\ndense metal\t3\nheavy alloy\t2\n")
    write("glove.txt", "river 1 0\nheavy 1 2\nbeam 0 1\n")
    tiny.load_vectors("glove.txt", name="three")
    with xopen("more.jsonl.gz", "w") as file:
        file.write('{"text": "Two hot dogs."}\n')


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands(files, cli, page):
    for line in commands(page):
        arguments = shlex.split(line, comments=True)[1:]
        if ONLY_PARSED.search(line):
            main.commands[arguments[0]].make_context(arguments[0], arguments[1:])
        else:
            cli(*arguments, answer="y\n")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_programs(files, capsys, page):
    for block in blocks(page, "python"):
        exec(block, {})
        assert capsys.readouterr().out.strip()


def test_every_command_option_and_method_is_documented():
    manual = "".join(PAGES.values())
    options = {option.opts[0] for command in main.commands.values() for option in command.params}
    names = [*(f"literality {name}" for name in main.commands), *(name for name in options if name.startswith("--"))]
    assert [name for name in [*names, *(f"`{method}`" for method in METHODS)] if name not in manual] == []
    assert set(METHODS) <= set(re.findall(r"[\w-]+", METHOD_HELP))


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (ROOT / ("" if page == "README.md" else "docs") / target).exists(), (page, target)
