"""Grouping windows by length, and laying a group out as one unpadded row of pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lab.neural.tokenizer import Frame
from lab.neural.windows import FIRST_PIECE, LAST_PIECE, Window

_BATCHES_SORTED_TOGETHER = 8


def shuffled_batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Indices in batches of similar length. Sorting only a few batches at a time keeps them varied."""
    order = random.permutation(len(lengths))
    batches = []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        pool = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        pool = pool[lengths[pool].argsort(kind="stable")]
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    return [batches[number] for number in random.permutation(len(batches))]


def sorted_batches(
    lengths: np.ndarray, pieces: int, groups: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Indices from the longest to the shortest, in batches of at most so many pieces.

    With `groups`, each group's indices follow one another, and a batch may run on into the next group.
    """
    order = np.lexsort([-lengths] if groups is None else [-lengths, groups])
    start = 0
    while start < len(order):
        longest = np.maximum.accumulate(lengths[order[start : start + pieces // lengths[order[start]]]])
        size = max(1, int(np.sum(longest * np.arange(1, len(longest) + 1) <= pieces)))
        yield order[start : start + size]
        start += size


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each run begins when runs of these lengths are joined."""
    return counts.cumsum() - counts


def places_in_runs(counts: np.ndarray) -> np.ndarray:
    """0, 1, ... for each run in turn: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(counts.sum()) - offsets_of(counts).repeat(counts)


@dataclass(frozen=True, slots=True)
class Packed:
    """Framed texts, end to end, as in `Q1 text Q2 text Q1 text`, which is three sequences.

    Shared questions come first, and each is a sequence of its own: `Q1 Q2 text text text` is five.
    """

    pieces: np.ndarray  # [pieces]
    segments: np.ndarray  # [pieces]
    positions: np.ndarray  # [pieces], from 0
    lengths: np.ndarray  # [sequences]
    text_starts: np.ndarray  # [texts]
    frame_starts: np.ndarray  # [texts]
    shared_lengths: np.ndarray  # [texts], of the question at the frame's start; 0 where it isn't shared

    @classmethod
    def of(cls, texts: Sequence[np.ndarray], frames: Sequence[Frame]) -> "Packed":
        framed = zip(texts, frames, strict=True)
        parts = [part for text, frame in framed for part in (frame.before, text, frame.after)]
        sizes = np.array([len(part) for part in parts]).reshape(-1, 3)
        lengths, segment = sizes.sum(1), frames[0].text_segment
        segments = np.tile([0, segment, segment], len(texts)).repeat(sizes.ravel())
        positions = places_in_runs(lengths)
        if text_position := frames[0].text_position:
            # A question ends where the text begins, or if it is too long, shares the text's positions.
            shifts = (text_position - sizes[:, :1]).repeat(3, 1)
            shifts[:, 0] = shifts[:, 0].clip(min=0)
            is_lead = positions < frames[0].question_start
            positions = np.where(is_lead, positions, positions + shifts.ravel().repeat(sizes.ravel()))
        starts = offsets_of(lengths)
        packed = cls(
            np.concatenate(parts), segments, positions, lengths, starts + sizes[:, 0], starts, 0 * starts
        )
        return packed._sharing(frames) if frames[0].is_shared else packed

    def _sharing(self, frames: Sequence[Frame]) -> "Packed":
        """With each question kept once, apart from its texts."""
        numbers: dict[int, int] = {}  # not by content: two types with one wording may learn other vectors
        asked = np.array([numbers.setdefault(id(frame), len(numbers)) for frame in frames])
        first_asker = np.unique(asked, return_index=True)[1]
        before = self.text_starts - self.frame_starts
        lengths = np.concatenate([before[first_asker], self.lengths - before])
        old_starts = np.concatenate([self.frame_starts[first_asker], self.text_starts])
        kept, starts = old_starts.repeat(lengths) + places_in_runs(lengths), offsets_of(lengths)
        inputs = self.pieces[kept], self.segments[kept], self.positions[kept]
        return Packed(*inputs, lengths, starts[len(numbers) :], starts[asked], before)

    @property
    def shared_count(self) -> int:
        """How many of the sequences are shared questions."""
        return len(self.lengths) - len(self.text_starts)

    @property
    def longest_reading(self) -> int:
        """The most pieces that a text has with its frame."""
        return int((self.shared_lengths + self.lengths[self.shared_count :]).max())

    def pieces_of_texts(self) -> list[np.ndarray]:
        """For each text, the places of its own pieces and its frame's, in reading order."""
        own = np.split(np.arange(len(self.pieces)), offsets_of(self.lengths)[1:])[self.shared_count :]
        shared = map(np.arange, self.frame_starts, self.frame_starts + self.shared_lengths)
        return [np.concatenate(parts) for parts in zip(shared, own, strict=True)]


class Batch:
    """Windows in their frames. Words are numbered through the whole batch."""

    def __init__(self, windows: Sequence[Window], frames: Sequence[Frame], max_span_words: int) -> None:
        self.windows, self.packed = windows, Packed.of([window.pieces for window in windows], frames)
        counts = self.word_counts = np.array([len(window.words) for window in windows])  # [windows]
        self.word_offsets = offsets_of(counts)  # [windows]
        self.window_of_word = np.arange(len(windows)).repeat(counts)  # [words]
        self.words = np.concatenate([window.words for window in windows])  # [words, 6]
        self.words[:, FIRST_PIECE : LAST_PIECE + 1] += self.packed.text_starts[self.window_of_word, None]
        place = self.place_of_word = places_in_runs(counts)  # [words], within its window
        owned = np.array([(window.owned.start, window.owned.stop) for window in windows])[self.window_of_word]
        self.is_owned = (owned[:, 0] <= place) & (place < owned[:, 1])  # [words]
        self.spans_from_word = np.minimum(counts[self.window_of_word] - place, max_span_words)  # [words]

    @property
    def edges(self) -> np.ndarray:
        """Each window's first and last word, [windows, 2]."""
        return np.stack([self.word_offsets, self.word_offsets + self.word_counts - 1], 1)

    def spans(self, starts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The first and last words of every candidate span, or of those whose first word `starts` marks."""
        counts = self.spans_from_word if starts is None else self.spans_from_word * starts
        first = np.arange(len(counts)).repeat(counts)
        return first, first + places_in_runs(counts)

    def neighbours(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The places in `spans()` of the spans with one border a word off, [4, spans]; -1 where none is."""
        starts = first + np.array([[-1], [1], [0], [0]])
        lengths = last + np.array([[0], [0], [-1], [1]]) - starts
        inside = starts.clip(0, len(self.words) - 1)
        exists = (starts == inside) & (lengths >= 0) & (lengths < self.spans_from_word[inside])
        return np.where(exists, offsets_of(self.spans_from_word)[inside] + lengths, -1)

    def join_gold(self, gold: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The windows' mentions as first words, last words, types and places in `spans()`."""
        first, last, types = np.concatenate(gold).T[:3]
        shift = self.word_offsets.repeat([len(mentions) for mentions in gold])
        return (
            first + shift,
            last + shift,
            types,
            offsets_of(self.spans_from_word)[first + shift] + last - first,
        )
