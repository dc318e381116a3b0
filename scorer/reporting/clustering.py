"""Grouping uses into as many senses as they show, which may be one.

The uses are first cut into too many groups. Groups that differ by no more than topics of one sense do are then
merged. A measure such as the silhouette cannot do that, since it always finds two groups or more.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage

from scorer.arithmetic import unit
from scorer.encoder.transformer import States

Members = NDArray[np.intp]

FEWEST_SOURCES = 3
_FEWEST_DOCUMENTS = 20
_MOST_GROUPS = 16
_USES_A_GROUP = 6
_MOST_LINKED = 2_000  # linkage takes memory by the square
# Two groups are one sense above this likeness, less what picking out a small group would give by chance.
_ONE_SENSE = 0.88
_BY_CHANCE = 0.35
_READING_WEIGHT = 0.35


def cluster(vectors: States, readings: States, documents: Members) -> list[Members]:
    """The numbers of each sense's uses, the largest sense first.

    Each use has a vector of length one, a chance of each reading, and the number of its document.
    """
    everything = np.arange(len(vectors))
    if len(vectors) < 2 * FEWEST_SOURCES:
        return [everything]
    # Uses in one document share its topic, which makes no sense of the phrase. A few documents must do as they are.
    sources = documents if len(np.unique(documents)) >= _FEWEST_DOCUMENTS else everything
    points = np.hstack([vectors, _READING_WEIGHT * readings])
    linked = points[:: -(-len(points) // _MOST_LINKED)]
    labels = cut_tree(linkage(linked, "ward"), int(np.clip(len(linked) // _USES_A_GROUP, 3, _MOST_GROUPS)))[:, 0]
    groups = _nearest(points, sources, [linked[labels == label].mean(axis=0) for label in np.unique(labels)])
    while True:
        before = len(groups)
        groups = _merged(vectors, readings, sources, groups)
        groups = _nearest(points, sources, [points[group].mean(axis=0) for group in groups])
        if len(groups) == before:
            return sorted(groups, key=lambda group: (-len(group), group[0]))


def _nearest(points: States, sources: Members, centres: list[States]) -> list[Members]:
    """Each point goes to the nearest centre that points from enough sources go to."""
    distances = np.stack([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=1)
    while True:
        labels = distances.argmin(axis=1)
        groups = [np.flatnonzero(labels == label) for label in range(distances.shape[1])]
        spread = [len(np.unique(sources[group])) for group in groups]
        if min(spread) >= FEWEST_SOURCES:
            return groups
        distances = np.delete(distances, np.argmin(spread), axis=1)


def _merged(vectors: States, readings: States, sources: Members, groups: list[Members]) -> list[Members]:
    while len(groups) > 1:
        centres = [_centre(vectors[group], sources[group]) for group in groups]
        read = [readings[group].mean(axis=0) for group in groups]
        spread = [len(np.unique(sources[group])) for group in groups]
        likeness, one, other = max(
            (
                centres[a] @ centres[b]
                - _READING_WEIGHT * np.abs(read[a] - read[b]).sum() / 2
                + _BY_CHANCE / np.sqrt(min(spread[a], spread[b])),
                a,
                b,
            )
            for a, b in combinations(range(len(groups)), 2)
        )
        if likeness < _ONE_SENSE:
            break
        rest = [group for number, group in enumerate(groups) if number not in (one, other)]
        groups = [*rest, np.concatenate([groups[one], groups[other]])]
    return groups


def _centre(vectors: States, sources: Members) -> States:
    """The mean of the sources' means, scaled so that a product of two is a cosine that their sizes do not bias."""
    means = np.array([vectors[sources == source].mean(axis=0) for source in np.unique(sources)])
    total, n = means.sum(axis=0), len(means)
    between_sources = (total @ total - (means**2).sum()) / (n * (n - 1))
    return total / n / np.sqrt(between_sources) if between_sources > 0 else unit(total)
