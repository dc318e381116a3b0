"""Results to save that no method gave, so that a test knows the right answer."""


def setup(method="blend", corpus="wiki", **parameters):
    return {"method": method, "corpus": corpus, "kbs": ["wordnet"], "vectors": None, "parameters": parameters}


def outcome(score):
    reading = None if score is None else "literal" if score > 0.5 else "idiomatic"
    return {"score": score, "reading": reading, "confidence": None, "reason": None if reading else "no evidence"}


def result(phrase, scenario, score, **how):
    return {"phrase": phrase, "scenario": scenario, "evidence": None, **outcome(score), **setup(**how)}


def use(score, left="", match="red tape", right="", **others):
    return {"left": left, "match": match, "right": right, "document": "d", **outcome(score), **others}


def study(index, phrase, uses, corpus="wiki", run="default", conditions=(), evidence="wiki", **how):
    about = {"phrase": phrase, "corpus": corpus, "conditions": conditions, "occurrences": 50, "words": 2_000_000}
    return index.save_study(run, setup(corpus=evidence, **how), uses, **about)


def found(phrase, kind="idiom"):
    return {"phrase": phrase, "kind": kind, "frequency": 7}


def cells(rows, *names):
    return [tuple(row[name] for name in names or row) for row in rows]
