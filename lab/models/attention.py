"""Reading a trained model's attention, with a label for every row and column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np
import torch

from lab.language import get_language
from lab.models.joint import JointReader
from lab.models.one_pass import OnePassReader
from lab.models.reader import Reader
from lab.neural.batching import Batch
from lab.neural.encoder import Encoder
from lab.neural.tokenizer import Frame
from lab.neural.windows import END, LAST_PIECE, Window

Part = Literal["question", "text", "special"]
_READINGS_AT_ONCE = 8  # each holds layers x heads x pieces x pieces numbers


@dataclass(frozen=True)
class Token:
    label: str
    part: Part
    word: str
    span: tuple[int, int]  # of the word, in the question or the text; a special token's place


@dataclass(frozen=True)
class Attention:
    """How much each row attends to each column. A row sums to 1."""

    type: str
    weights: np.ndarray  # [layers, heads, rows, columns]
    rows: list[Token]
    columns: list[Token]

    @property
    def is_self_attention(self) -> bool:
        """As in the joint reader's encoder. Otherwise words attend to the question alone, in one head."""
        return self.rows == self.columns

    def by_words(self) -> "Attention":
        """A word attends as its pieces do on average, and receives the sum of what they do."""
        (rows, row_starts), (columns, column_starts) = _join_pieces(self.rows), _join_pieces(self.columns)
        summed = np.add.reduceat(np.add.reduceat(self.weights, column_starts, 3), row_starts, 2)
        sizes = np.diff([*row_starts, len(self.rows)])
        return Attention(self.type, summed / sizes[:, None], rows, columns)


def read_attention(
    model: Reader, readings: Sequence[tuple[str, Window, str]], encoder: Encoder | None = None
) -> Iterator[Attention]:
    """For each text, window of it, and type. `encoder` stands in for a joint reader's own."""
    encoder = (encoder or model.encoder).eval()
    model.head.eval()
    for at in range(0, len(readings), _READINGS_AT_ONCE):
        part = readings[at : at + _READINGS_AT_ONCE]
        with torch.no_grad():
            read = (
                _one_pass(model, part) if isinstance(model, OnePassReader) else _joint(model, part, encoder)
            )
        yield from read


def pretrained_encoder(model: Reader) -> Encoder:
    """The model's encoder as it was before fine-tuning."""
    return Encoder(model.settings.encoder_for(model.language)).to(model.device)


def _joint(model: Reader, readings: Sequence[tuple[str, Window, str]], encoder: Encoder) -> list[Attention]:
    assert isinstance(model, JointReader)
    asked = np.array([model.types.index(name) for *_, name in readings])
    frames = [model.frames[number] for number in asked]
    batch = Batch([window for _, window, _ in readings], frames, 1)
    attention = encoder.attention(batch.packed, model.learnt_vectors(batch, asked))
    maps = []
    for (text, window, name), frame, weights in zip(readings, frames, attention, strict=True):
        labels = model.tokenizer.spell(window.pieces)
        word_of_piece = window.words[:, LAST_PIECE].searchsorted(np.arange(len(labels)))
        tokens = [
            *_framed_question(model, name, frame.before),
            *_tokens(labels, "text", text, window.words[:, : END + 1], word_of_piece),
            *_specials(model, frame.after, len(frame.before)),
        ]
        maps.append(Attention(name, weights.cpu().numpy(), tokens, tokens))
    return maps


def _one_pass(model: OnePassReader, readings: Sequence[tuple[str, Window, str]]) -> list[Attention]:
    frame: Frame = model.frames[0]
    batch = Batch([window for _, window, _ in readings], [frame] * len(readings), 1)
    questions = model.read_questions(model.question_pieces)
    weights = model.head.attention(model.encoder(batch.packed), batch, questions).cpu().numpy()
    maps = []
    for number, (text, window, name) in enumerate(readings):
        asked = model.types.index(name)
        pieces = np.concatenate([frame.before, model.question_pieces[asked], frame.after])
        spans = window.words[:, : END + 1].tolist()
        rows = [Token(text[start:end], "text", text[start:end], (start, end)) for start, end in spans]
        its = weights[batch.window_of_word == number, asked, : len(pieces)]
        maps.append(Attention(name, its[None, None], rows, _framed_question(model, name, pieces)))
    return maps


def _framed_question(model: Reader, name: str, pieces: np.ndarray) -> list[Token]:
    """Of `pieces`, which are a type's question with special tokens around it."""
    question = model.questions[name]
    [(own, offsets)] = model.tokenizer.split([question])
    start = model.frames[0].question_start
    words = np.array(get_language(model.language).atoms(question) or [(0, len(question))])
    word_of_piece = words[:, 1].searchsorted(offsets[:, 0], side="right")
    return [
        *_specials(model, pieces[:start], 0),
        *_tokens(model.tokenizer.spell(own), "question", question, words, word_of_piece),
        *_specials(model, pieces[start + len(own) :], start + len(own)),
    ]


def _specials(model: Reader, pieces: np.ndarray, place: int) -> list[Token]:
    return [
        Token(label, "special", label, (at, at))
        for at, label in enumerate(model.tokenizer.spell(pieces), place)
    ]


def _tokens(
    labels: list[str], part: Part, text: str, words: np.ndarray, word_of_piece: np.ndarray
) -> list[Token]:
    """A word with no piece of its own, as the comma of `»,`, joins the word before it."""
    first = word_of_piece.clip(max=len(words) - 1)
    owners, owner_of_piece = np.unique(first, return_inverse=True)
    last = np.append(owners[1:], len(words))[owner_of_piece] - 1
    spans = zip(words[first, 0].tolist(), words[last, 1].tolist(), strict=True)
    return [Token(label, part, text[slice(*span)], span) for label, span in zip(labels, spans, strict=True)]


def _join_pieces(tokens: Sequence[Token]) -> tuple[list[Token], list[int]]:
    starts = [
        next(run) for _, run in groupby(range(len(tokens)), lambda at: (tokens[at].part, tokens[at].span))
    ]
    return [replace(tokens[at], label=tokens[at].word) for at in starts], starts
