"""A batch's texts as mean word vectors. Those that no scenario changes are kept in Postgres."""

from collections.abc import Iterator, Mapping

import numpy as np

from indexer.text.phrases import Phrase
from scorer.arithmetic import Floats
from scorer.evidence import Batch, Evidence

# A stored vector is 16-bit multiples of this share of its largest element, which moves a score by about 1e-5.
_STEP = 2.0**-14


def window_embeddings(evidence: Evidence) -> tuple[Floats, Floats]:
    """A row for each window of the pool, and the mean of the windows of each perturbation."""
    pool, perturbations = evidence.pool, len(evidence.perturbations)
    rows = _unpacked(evidence.for_batch(_profiles)[evidence.words], len(scenario_embedding(evidence)))
    windows = rows[:-perturbations]
    if pool.retrieved:
        windows = np.vstack([windows, evidence.for_batch(_retrieved)[evidence.row]])
    return windows, rows[-perturbations:]


def scenario_embedding(evidence: Evidence) -> Floats:
    embedding: Floats = evidence.for_batch(_scenarios)[evidence.row]
    return embedding


def candidate_embeddings(evidence: Evidence) -> Floats:
    """A row for each of the KBs' candidates, of zeros if none of its words has a vector."""
    return evidence.for_batch(_candidates)[evidence.words]


def _profiles(batch: Batch) -> Mapping[Phrase, bytes]:
    vocabulary, parameters, vectors = batch.vocabulary, batch.parameters, batch.snapshot.vector_set
    assert vectors is not None

    def embed(phrases: list[Phrase]) -> Iterator[bytes]:
        theirs = batch.perturbation_samples(phrases)
        samples = [[batch.samples[phrase], *theirs[phrase]] for phrase in phrases]
        # All the words are numbered before the first is embedded, so that their vectors come in one query.
        texts = [vocabulary.bags(window for sample in own for window in sample.windows) for own in samples]
        for own, bags in zip(samples, texts, strict=True):
            windows, *others = np.split(vocabulary.embeddings(bags), np.cumsum([each.size for each in own[:-1]]))
            yield _packed(windows) + _packed(np.array([block.mean(axis=0) for block in others]))

    made_from = vectors.id, parameters.window, parameters.max_windows, batch.most_kept, parameters.perturbations
    scored = (phrase for phrase in batch.samples if batch.most_frequent(phrase))
    return batch.snapshot.kept(f"embeddings {made_from}", scored, embed)


def _scenarios(batch: Batch) -> Floats:
    return batch.vocabulary.embeddings(batch.vocabulary.bags(batch.scenario_words))


def _retrieved(batch: Batch) -> dict[int, Floats]:
    found = {row: pool.retrieved for row, pool in batch.pools.items() if pool.retrieved}
    texts = {row: batch.vocabulary.bags(window.words for window in windows) for row, windows in found.items()}
    return {row: batch.vocabulary.embeddings(bags) for row, bags in texts.items()}


def _candidates(batch: Batch) -> dict[Phrase, Floats]:
    snapshot, vectors = batch.snapshot, batch.snapshot.vector_set
    assert vectors is not None
    none = np.zeros(vectors.dimensions)

    def embed(phrases: list[Phrase]) -> Iterator[bytes]:
        found = snapshot.candidates(phrases)
        for phrase in phrases:
            yield np.array([none if each.vector is None else each.vector for each in found[phrase]], "<f4").tobytes()

    kept = snapshot.kept(f"candidates {vectors.id} {snapshot.kb_files()}", batch.phrases, embed)
    return {phrase: np.frombuffer(data, "<f4").reshape(-1, len(none)).astype(float) for phrase, data in kept.items()}


def _layout(dimensions: int) -> np.dtype[np.void]:
    return np.dtype([("step", "<f4", (1,)), ("multiples", "<i2", (dimensions,))])


def _packed(rows: Floats) -> bytes:
    records = np.empty(len(rows), _layout(rows.shape[1]))
    records["step"] = steps = _STEP * np.abs(rows).max(axis=1, keepdims=True)
    records["multiples"] = np.rint(rows / np.where(steps, steps, 1))
    return records.tobytes()


def _unpacked(data: bytes, dimensions: int) -> Floats:
    records = np.frombuffer(data, _layout(dimensions))
    rows = records["multiples"].astype(float)
    rows *= records["step"].astype(float)
    return rows
