"""Nested mentions as a row of BIOES tags for each depth, and back, in arrays."""

import numpy as np

from lab.corpus.layers import in_layers
from lab.document import Mention
from lab.neural.batching import offsets_of, places_in_runs
from lab.neural.found import Found

# Tag 0 is outside, and a type's tags are 1 + 4 * type + one of these.
BEGIN, INSIDE, END, SINGLE = range(4)


def in_words(gold: np.ndarray) -> list[Mention]:
    """A window's mentions with offsets that count words, and with their types' numbers."""
    return [Mention(first, last + 1, f"{kind:06}") for first, last, kind in gold.tolist()]


def depths_of(gold: np.ndarray) -> np.ndarray:
    """For each of a window's mentions, the first depth that has room for it, from 0."""
    mentions = in_words(gold)
    depths = {mention: depth for depth, mention in in_layers(mentions)}
    return np.array([depths[mention] for mention in mentions], dtype=np.int64)


def to_tags(gold: np.ndarray, words: int, depths: int) -> np.ndarray:
    """[words, depths], given rows of first word, last word, type and depth."""
    first, last, kind, depth = gold.T
    lengths = last - first + 1
    place, mention = places_in_runs(lengths), np.arange(len(gold)).repeat(lengths)
    begins, ends = place == 0, place == lengths[mention] - 1
    role = np.select([begins & ends, begins, ends], [SINGLE, BEGIN, END], INSIDE)
    tags = np.zeros((words, depths), dtype=np.int64)
    tags[first[mention] + place, depth[mention]] = 1 + 4 * kind[mention] + role
    return tags


def from_tags(tags: np.ndarray, chances: np.ndarray, starts_window: np.ndarray) -> Found:
    """The well-formed mentions in tags [words, depths]. Each is as sure as its least sure tag."""
    words, tags, chances = len(tags), tags.T.ravel(), chances.T.ravel()
    kind, role = np.divmod(tags - 1, 4)
    role[tags == 0] = -1
    place = np.arange(len(tags))
    goes_on = np.isin(role, (INSIDE, END)) & (kind == np.roll(kind, 1)) & ~starts_window[place % words]
    goes_on &= np.isin(np.roll(role, 1), (BEGIN, INSIDE))
    opened = np.maximum.accumulate(np.where(goes_on, 0, place))
    last = np.flatnonzero((role == SINGLE) | ((role == END) & (role[opened] == BEGIN)))
    first = opened[last]
    lengths = last - first + 1
    least = np.minimum.reduceat(chances[first.repeat(lengths) + places_in_runs(lengths)], offsets_of(lengths))
    return Found(first % words, last % words, kind[last], least)
