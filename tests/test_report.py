"""A phrase's report: its senses, and its page in a real browser."""

import numpy as np
import pytest
from browser import browser  # noqa: F401

from literality import InputError, report
from scorer.arithmetic import unit
from scorer.reporting.clustering import cluster

MUSIC = [
    "The heavy metal band released a loud album.",
    "He plays guitar in a heavy metal band.",
    "Their heavy metal songs filled the rock festival.",
    "The singer left the heavy metal band after the tour.",
    "Punk and heavy metal are genres of rock music.",
    "The drummer recorded a heavy metal album.",
]
POISON = [
    "The river is polluted with heavy metals such as mercury.",
    "Toxic heavy metals leach from the mine into the soil.",
    "Lead is a toxic heavy metal that poisons the water.",
    "The fish held mercury and other heavy metals.",
    "Cadmium is a heavy metal found in polluted soil.",
]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def metals(index, write):
    odd = {
        "title": f"</style><script>document.title='run'</script>{'W' * 80}",
        "url": "javascript:alert(1)",
        "text": f"A rock band {MARKUP} plays heavy metal music {{{{ 7 * 7 }}}} {'w' * 59}.",
    }
    index.ingest_texts([*MUSIC, odd, "A dense metal."], corpus="<b>rock</b>")
    index.ingest_texts([*POISON, POISON[0], {"text": MUSIC[0], "url": "https://example.org/a"}], corpus="rivers")
    index.load_kb(write("own.jsonl", [{"phrase": "heavy metal", "text": f"A Mexican wrestler. {MARKUP}"}]))
    return index


def test_senses_have_their_lines_words_and_candidates(metals):
    made = report(metals, "heavy metal", corpora=["<b>rock</b>", "rivers"])
    music, poison = made.as_dict()["senses"]
    assert (music["occurrences"], poison["occurrences"]) == (8, 6)
    assert music["shares"] == {"<b>rock</b>": 1, "rivers": pytest.approx(1 / 7)}
    assert set(poison["lines"]) <= set(POISON) and len(set(poison["lines"])) == 4
    assert "rock music" in music["candidate"]["text"] and "density" in poison["candidate"]["text"]
    assert "band" in music["words"] and {"mercury", "toxic"} <= set(poison["words"])
    assert made.perturbations == {"dense metal": {"<b>rock</b>": 1, "rivers": 0}}
    assert {row["run"] for row in metals.sql("SELECT run FROM scored_occurrences")} == {"reports"}

    (only,) = report(metals, "heavy metal", corpora="<b>rock</b>", kbs="own").senses
    assert only.candidate is None


def test_the_page_in_a_browser(metals, cli, browser, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    assert cli("report", "Heavy metal", "--corpus", "<b>rock</b>", "--corpus", "rivers").stdout.endswith("metal.html\n")
    page = tmp_path / "heavy-metal.html"
    browser.open(page)
    assert browser.texts("h2") == ["Comparison", "Spread of literality", "Senses", "Perturbations"]
    assert browser.texts("#corpora h3") == ["<b>rock</b>", "rivers"]
    assert browser.texts("#perturbations tbody tr") == ["Heavy metal 7 7", "dense metal 1 0"]
    assert len(browser.texts(".sense mark")) == 8
    bars = [
        sum(bar.size["height"] for bar in each.find_elements("tag name", "i")) for each in browser.find(".histogram")
    ]
    assert bars[0] == pytest.approx(bars[1], abs=5) and bars[0] > 100  # both show all of their occurrences

    for width, scheme in ((1100, "light"), (340, "dark")):
        browser.open(page, width=width, scheme=scheme)
        for closed in browser.find("details:not([open]) summary"):
            closed.click()
        assert browser.faults() == []
    (text,) = browser.texts("body")
    assert all(each in text for each in (f"band {MARKUP} plays", f"wrestler. {MARKUP}", "{{ 7 * 7 }}", "</style><scr"))
    assert not browser.find("script, img") and browser.driver.title == "Heavy metal · Literality"
    assert [link.get_attribute("href") for link in browser.find("a")] in ([], ["https://example.org/a"] * 2)


def test_little_or_nothing_to_report(tiny, cli, tmp_path):
    assert "It does not occur in default." in report(tiny, "red tape").html
    assert "It shows\n    one sense." in report(tiny, "purple beam").html
    (row,) = cli("report", "heavy metal", "--method", "crm", "--json", "-o", tmp_path / "crm.html").rows
    assert [(sense["occurrences"], sense["reading"]) for sense in row["senses"]] == [(4, None)]
    assert "mean score" in (tmp_path / "crm.html").read_text("utf-8")
    for options, message in [
        ({"output": tmp_path / "page.pdf"}, "end in .html"),
        ({"output": tmp_path / "no" / "page.html"}, "Cannot write"),
        ({"sample": 2_001}, "1 to 2,000"),
    ]:
        with pytest.raises(InputError, match=message):
            report(tiny, "heavy metal", **options)


@pytest.mark.parametrize("sizes", [[150], [100, 50], [90, 40, 16, 8]])
def test_the_data_give_the_number_of_senses(sizes):
    chance = np.random.default_rng(len(sizes))
    senses = np.repeat(np.arange(len(sizes)), sizes)
    documents = np.arange(len(senses)) // 2
    phrase, of_sense, of_document, noise = (chance.normal(size=(n, 300)) for n in (1, 4, len(senses), len(senses)))
    vectors = unit(phrase + of_sense[senses] + of_document[documents] + noise)
    groups = cluster(vectors, np.zeros((len(senses), 3), np.float32), documents)
    assert [senses[group].tolist() for group in groups] == [[sense] * size for sense, size in enumerate(sizes)]
