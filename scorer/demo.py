"""A first look: real servers, real text, and a few phrases in two scenarios each."""

from indexer import Index
from indexer.corpus.corpora import STARTER
from scorer.result import Result
from scorer.scoring import Scorer

EXAMPLES = [
    ("heavy metal", "The river is polluted with heavy metals such as lead and mercury."),
    ("heavy metal", "The band played loud heavy metal music at the concert."),
    ("hot water", "Rinse the cups in hot water."),
    ("hot water", "The minister is in hot water over her expenses."),
    ("cold feet", "They both starred in the television series Cold Feet."),
]


def run_demo(index: Index) -> list[Result]:
    index.up()
    index.ingest_starter()
    return list(Scorer(index, corpus=STARTER, run="demo").score_many(EXAMPLES))
