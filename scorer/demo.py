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
    ("red tape", "She sealed the parcel with red tape."),
    ("red tape", "The permit was held up by red tape."),
    ("red tape", "Their second album, Red Tape, came out in May."),
    ("spill the beans", "He knocked the tin over and spilled the beans on the floor."),
    ("spill the beans", "Under questioning, she finally spilled the beans about the plot."),
]


def run_demo(index: Index) -> list[Result]:
    index.up()
    index.ingest_starter()
    return list(Scorer(index, corpus=STARTER, run="demo").score_many(EXAMPLES))
