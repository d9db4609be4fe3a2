"""Which of a CoNLL file's columns hold the words and the entity tags. Where two readings fit, it stops."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from lab.corpus.formats import tags
from lab.corpus.formats.common import SAY_IT, ReadContext
from lab.corpus.layers import OUTSIDE
from lab.corpus.quality.limits import MAX_DEPTH
from lab.document import Document, Mention
from lab.errors import LabError

_WORD_NUMBER = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")  # CoNLL-U also has ranges and empty nodes
_ATTRIBUTE = re.compile(r"(?:^|\|)(?![BIESLUM]-)([A-Za-z][\w:-]*)=")  # as in CoNLL-U's last column
_ENTITY_ATTRIBUTES = ("ner", "ne")
_ROWS_SHOWN = 5
_LONGEST_LONE_SENTENCE = 200  # words
_DENSE_SHARE = 0.75  # of the words that a layer covers; entities are sparser
_FEWEST_DENSE_WORDS = 100
_REPEATED_SHARE = 0.1  # of the inner layers' mentions; a published corpus has a few repeats
_SAME_SPANS_SHARE = 0.8
_FEWEST_SAME_SPANS = 3

Layers = Mapping[int, list[list[Mention]]]  # by column, each sentence's mentions


class Row(NamedTuple):
    line: int
    cells: list[str]
    sentence: int  # how many blank lines precede it
    document: int  # how many marks of a new document do


class Table:
    """Columns count from 0 here, and from 1 in settings and messages."""

    def __init__(self, path: Path, rows: list[Row], reading: ReadContext) -> None:
        self.path, self.rows, self.reading = path, rows, reading
        self._width = len(rows[0].cells)
        if self._width > MAX_DEPTH + 1:
            self._stop(f"it has {self._width:,} columns, and the limit is a word and {MAX_DEPTH} layers.")
        self.cells = [Counter(column) for column in zip(*(row.cells for row in rows), strict=True)]
        word, layers = reading.settings.word_column, reading.settings.tag_columns
        named = [*(layers or ()), *([word] if word else [])]
        if max(named, default=0) > self._width or len(set(named)) < len(named):
            self._stop(f"it has {self._width} columns, and word_column and tag_columns name {named}.")
        for column in range(max(2, word or 0), self._width):
            self._take_tags_from_attributes(column)
        self.tag_columns = self._find_tags(word) if layers is None else [column - 1 for column in layers]
        self.word_column = word - 1 if word else self._find_words()

    def _stop(self, cause: str, example: Iterable[int] = ()) -> NoReturn:
        shown = [
            [str(column + 1) for column in range(self._width)],
            *(row.cells for row in self._telling_rows()),
        ]
        widths = [min(max(map(len, column)), 24) for column in zip(*shown, strict=True)]
        lines = (
            "  ".join(f"{cell[:24]:{width}}" for cell, width in zip(row, widths, strict=True))
            for row in shown
        )
        table = "".join(f"    {line[:160].rstrip()}\n" for line in lines)
        columns = [column + 1 for column in example] or [self._width]
        raise LabError(
            f"{self.path}: {cause} Its columns:\n{table}Say which hold the entity tags, as in tag_columns: "
            f"{columns}, or [] if none does, and if need be the words, as word_column. {SAY_IT}"
        )

    def _telling_rows(self) -> list[Row]:
        """The first ones, and the first with a mention if they have none."""
        labelled = (
            row for row in self.rows if any(tags.is_tag(cell) and cell != OUTSIDE for cell in row.cells)
        )
        first = next(labelled, self.rows[0])
        return self.rows[:_ROWS_SHOWN] + [first] * (first not in self.rows[:_ROWS_SHOWN])

    def _take_tags_from_attributes(self, column: int) -> None:
        """Leave only the B-PER of a cell such as SpaceAfter=No|NER=B-PER."""
        if not any(map(_ATTRIBUTE.search, self.cells[column])):
            return
        attributes = {cell: _attributes(cell) for cell in self.cells[column]}
        values: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in self.cells[column].items():
            for key, value in attributes[cell].items():
                values[key][value] += count
        if "" in values and not tags.kind_of(values[""]):
            return  # these are words, and one happens to have an equals sign
        said = self.reading.settings.label_key
        keys = [
            key for key, cells in values.items() if (key == said if said else _are_entity_tags(key, cells))
        ]
        if len(keys) > 1:
            raise LabError(
                f"{self.path}: both '{keys[0]}' and '{keys[1]}' in column {column + 1} may hold the entity "
                f"tags. Say which, as label_key. {SAY_IT}"
            )
        for key in keys:
            for row in self.rows:
                row.cells[column] = attributes[row.cells[column]].get(key, OUTSIDE)
            self.cells[column] = Counter(row.cells[column] for row in self.rows)

    def _find_tags(self, word_column: int | None) -> list[int]:
        others = [column for column in range(self._width) if column + 1 != word_column]
        kinds = {column: tags.kind_of(self.cells[column]) for column in others if self._width > 1}
        found = [column for column, kind in kinds.items() if kind]
        if found[1:] and (kinds.get(0) == "bare" or (found == others and word_column is None)):
            found = [column for column in found if column]  # the words come first, whatever they look like
        layers = [column for column in found if not tags.are_phrases(self.cells[column])]
        if layers == [2, 3] and self._width == 5 and all(map(str.isdecimal, self.cells[0])):
            return [2]  # Universal NER has its source's tags and the annotator after its own
        if len({OUTSIDE in self.cells[column] for column in layers}) > 1 and any(
            not self.cells[column].keys().isdisjoint("_-") for column in layers
        ):
            self._stop("its columns of tags mark the words outside mentions in different ways.", layers[:1])
        if len(layers) > 1 and any(kinds[column] == "bare" for column in layers):
            self._stop("several columns may hold tags, and not all have B- and I-.", layers[-1:])
        if len(layers) > 1 and (dense := [column for column in layers if self._is_dense(column)]):
            self._stop(f"column {dense[0] + 1} tags nearly every word, as phrases would.", layers[-1:])
        if layers or all(self._is_blank(column) for column in range(1, self._width)):
            return layers
        if self._width > 2 or not all(map(str.isdecimal, self.cells[1])):
            self._stop("no column is sure to hold entity tags.")
        return [1]

    def _is_dense(self, column: int) -> bool:
        covered = sum(
            count for cell, count in self.cells[column].items() if cell != OUTSIDE and tags.is_tag(cell)
        )
        return covered >= max(_FEWEST_DENSE_WORDS, _DENSE_SHARE * len(self.rows))

    def _is_blank(self, column: int) -> bool:
        return self.cells[column].keys() <= {"_", "-"}

    def _find_words(self) -> int:
        """The first column that doesn't number the words or name their sentence."""
        others = [column for column in range(self._width) if column not in self.tag_columns]
        if not others:
            self._stop("tag_columns leaves no column for the words.")
        if all(map(tags.is_tag, self.cells[others[0]])) and len(self.cells[others[0]]) > 2:
            self._stop("every column holds tags, and none holds words.")
        before_tags = [column for column in others if column < min(self.tag_columns, default=self._width)]
        wordy = [
            column
            for column in before_tags or others
            if not (self._holds_ids(column) or self._is_blank(column) or self._names_sentences(column))
        ]
        if not wordy:
            return (before_tags or others)[-1]
        first, *later = (self.cells[column] for column in wordy)
        if "".join(first).isupper() and any(len(cells) > 2 * len(first) for cells in later):
            self._stop(f"column {wordy[0] + 1} may hold parts of speech, and not the words.")
        return wordy[0]

    def _holds_ids(self, column: int) -> bool:
        return all(re.search(r"\d", cell) for cell in self.cells[column])

    def _names_sentences(self, column: int) -> bool:
        pairs = [
            (a.cells[column], b.cells[column]) for a, b in pairwise(self.rows) if a.sentence == b.sentence
        ]
        return 2 * sum(a == b or not b for a, b in pairs) > len(pairs)

    def sentences(self) -> list[list[Row]]:
        """They end at blank lines, where a column of sentence ids changes, and where words count anew."""
        others = {*range(self._width)} - {self.word_column, *self.tag_columns}
        is_unbroken = self.rows[0].sentence == self.rows[-1].sentence
        naming = [
            column
            for column in others
            if (column < self.word_column or (is_unbroken and self._holds_ids(column)))
            and self._names_sentences(column)
        ]
        is_numbered = 0 in others and all(map(_WORD_NUMBER.fullmatch, self.cells[0]))
        counts_anew = is_numbered and is_unbroken and 0 not in naming
        blocks: list[list[Row]] = []
        for _, rows in groupby(self.rows, lambda row: row.sentence):
            for at, row in enumerate(rows):
                if (
                    not at
                    or any(row.cells[column] not in ("", blocks[-1][0].cells[column]) for column in naming)
                    or (counts_anew and row.cells[0] == blocks[-1][0].cells[0])
                ):
                    blocks.append([])
                blocks[-1].append(row)
        return [self._surface_words(block) for block in blocks] if is_numbered else blocks

    def has_sentences(self, blocks: list[list[Row]]) -> bool:
        """Label Studio, which fills the second column with -X-, writes a block for each whole text."""
        is_unbroken = len(blocks) == 1 and len(self.rows) > _LONGEST_LONE_SENTENCE
        return not is_unbroken and {"-X-"} not in map(set, self.cells[1:2])

    def _surface_words(self, block: list[Row]) -> list[Row]:
        """CoNLL-U lists a word such as "zum" as 1-2, and then its parts. Whichever has the tags is kept."""
        if all(row.cells[0].isdecimal() for row in block) or not any(
            row.cells[0].isdecimal() for row in block
        ):
            return block
        kept, covered = [], -1
        for row in block:
            first, joint, last = _WORD_NUMBER.findall(row.cells[0])[0]
            is_tagged = any(re.search(r"\b[BIESLU]-", row.cells[column]) for column in self.tag_columns)
            if joint == "-" and is_tagged:
                covered = int(last)
                kept.append(row)
            elif not joint and int(first) > covered:
                kept.append(row)
        return kept

    def settle_layers(self, layers: Layers, gold: Sequence[Document | None] | None) -> list[int]:
        """The tag columns, once their mentions show that they are layers, and not gold beside predictions."""
        columns = self.tag_columns
        if self.reading.settings.tag_columns is None and len(columns) > 1:
            found = {column: _placed(sentences) for column, sentences in layers.items()}
            if truth := _placed((document and document.mentions) or () for document in gold or ()):
                columns = self._without_gold(found, truth)
            counts = [len(found[column]) for column in columns]
            repeats = sum(counts) - len(set().union(*(found[column] for column in columns)))
            spans = [
                {(at, mention.start, mention.end) for at, mention in found[column]} for column in columns
            ]
            relabels = any(_are_nearly_equal(*pair) for pair in combinations(spans, 2))
            if relabels or repeats > _REPEATED_SHARE * sum(counts[1:]):
                self._stop(
                    "its tag columns repeat each other's mentions, as gold and predictions, two annotators "
                    "or coarse and fine types would, and the layers of nested mentions don't.",
                    columns[-1:],
                )
        numbers = "+".join(str(column + 1) for column in columns)
        tagged = f"tags in column{'s' * (len(columns) > 1)} {numbers}" if columns else "no tags"
        self.reading.explanations[self.path] += [f"words in column {self.word_column + 1}", tagged]
        if unused := [
            str(column + 1) for column in range(self._width) if column not in (self.word_column, *columns)
        ]:
            self.reading.passed_over[
                f"column{'s' * (len(unused) > 1)} {', '.join(unused)} of {self.path}"
            ] += 1
        return columns

    def _without_gold(
        self, found: Mapping[int, set[tuple[int, Mention]]], gold: set[tuple[int, Mention]]
    ) -> list[int]:
        """conlleval's input has each word's gold tag before the predicted one."""
        columns = self.tag_columns
        cuts = sorted(range(1, len(columns)), key=lambda cut: abs(2 * cut - len(columns)))
        for copy, rest in (pair for cut in cuts for pair in _both_ways(columns[:cut], columns[cut:])):
            if set().union(*(found[column] for column in copy)) != gold:
                continue
            predicted = set().union(*(found[column] for column in rest))
            if len(copy) == len(rest) and len(predicted & gold) > _REPEATED_SHARE * len(gold):
                self.reading.remarks.append(
                    f"{self.path} repeats the gold, which is left out of its predictions."
                )
                return rest
            if predicted - gold or len(columns) == 2:
                self._stop(f"column {copy[0] + 1} repeats the gold, and may be no prediction.", rest)
        return columns


def _attributes(cell: str) -> dict[str, str]:
    """What comes before the first key has the key ""."""
    parts = ["", *_ATTRIBUTE.split(cell)]
    return {key: value for key, value in zip(parts[::2], parts[1::2], strict=True) if value.strip("_")}


def _are_entity_tags(key: str, cells: Counter[str]) -> bool:
    if key.lower() in _ENTITY_ATTRIBUTES:
        return not any(re.search(r"_\d+$", cell) for cell in cells)  # NameTag numbers its mentions: P_1-ps_2
    return tags.kind_of(cells) == "marked" and set(cells) != {OUTSIDE} and not tags.are_phrases(cells)


def _are_nearly_equal(first: set[Any], second: set[Any]) -> bool:
    return len(first & second) >= max(_FEWEST_SAME_SPANS, _SAME_SPANS_SHARE * len(first | second))


def _both_ways(left: list[int], right: list[int]) -> tuple[tuple[list[int], list[int]], ...]:
    return (left, right), (right, left)


def _placed(sentences: Iterable[Iterable[Mention]]) -> set[tuple[int, Mention]]:
    return {(at, mention) for at, mentions in enumerate(sentences) for mention in mentions}
