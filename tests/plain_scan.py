"""Small random corpora, and what a scan that shares no code with the product finds in them."""

import json
import random
from collections import Counter

WORDS = ["red", "tape", "heavy", "metal", "dense", "alloy", "river", "guitar", "beam", "toxic"]
PHRASES = ["red tape", "heavy metal", "dense metal", "river river", "toxic heavy metal", "beam"]


def write_texts(folder, names, edition, *, documents=2, sentences=40):
    """A file for each name, in place of any earlier edition."""
    folder.mkdir(exist_ok=True)
    for name in names:
        chance = random.Random(f"{name} {edition}")
        with (folder / f"{name}.jsonl").open("w") as file:
            for number in range(documents):
                each = (" ".join(chance.choices(WORDS, k=chance.randint(3, 20))) for _ in range(sentences))
                text = " ".join(f"{sentence.capitalize()}." for sentence in each)
                print(json.dumps({"id": f"{name}-{edition}-{number}", "text": text}), file=file)
    return folder


def scanned(folder):
    records = [json.loads(line) for path in folder.iterdir() for line in path.read_text().splitlines()]
    sentences = [sentence.split() for record in records for sentence in record["text"].lower().split(".")]
    runs = Counter(
        " ".join(words[at : at + n]) for words in sentences for n in (1, 2, 3) for at in range(len(words) - n + 1)
    )
    return {
        "phrases": {phrase: runs[phrase] for phrase in PHRASES},
        "words": dict(Counter(word for words in sentences for word in words)),
        "documents": sorted(record["id"] for record in records),
        "totals": [{"documents": len(records), "words": sum(map(len, sentences))}],
    }


def stored(index, corpus="default"):
    """The same, as the two stores tell it."""
    words = index.sql("SELECT word, frequency FROM word_counts WHERE corpus = %s", [corpus])
    return {
        "phrases": {each.phrase: each.count for each in index.count_many(PHRASES, corpus=corpus, exact=True)},
        "words": {row["word"]: row["frequency"] for row in words},
        "documents": sorted(row["id"] for row in index.sql("SELECT id FROM documents WHERE corpus = %s", [corpus])),
        "totals": index.sql("SELECT documents, words FROM corpora WHERE corpus = %s", [corpus]),
    }
