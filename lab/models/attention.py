"""Reading a trained model's attention, with a label for every row and column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np
import torch

from lab.document import Mention
from lab.language import get_language
from lab.models.joint import JointReader
from lab.models.one_pass import OnePassReader
from lab.models.reader import Reader
from lab.neural.batching import Batch
from lab.neural.encoder import Encoder
from lab.neural.tokenizer import Frame
from lab.neural.windows import END, LAST_PIECE, START, Window

Part = Literal["question", "text", "special"]
_READINGS_AT_ONCE = 8  # each holds layers x heads x pieces x pieces numbers


@dataclass(frozen=True)
class Token:
    label: str
    part: Part
    word: str
    span: tuple[int, int]  # of the word, in the question or the text; a special token's place
    is_mention: bool = False


@dataclass(frozen=True)
class Attention:
    """How much each row attends to each column. By pieces, a row sums to 1."""

    type: str
    weights: np.ndarray  # [layers, heads, rows, columns]
    rows: list[Token]
    columns: list[Token]
    sentence: str = ""
    marks: str = ""  # what the tokens that are mentions belong to, such as "gold mentions"

    @property
    def is_self_attention(self) -> bool:
        """As in the joint reader's encoder. Otherwise words attend to the question alone, in one head."""
        return self.rows == self.columns

    def by_words(self) -> "Attention":
        """The mean over both words' pieces. A sum would favour long words, even where attention is even."""
        (rows, row_starts), (columns, column_starts) = _join_pieces(self.rows), _join_pieces(self.columns)
        summed = np.add.reduceat(np.add.reduceat(self.weights, column_starts, 3), row_starts, 2)
        sizes = np.outer(np.diff([*row_starts, len(self.rows)]), np.diff([*column_starts, len(self.columns)]))
        return replace(self, weights=summed / sizes, rows=rows, columns=columns)

    def marking(self, mentions: Iterable[Mention], marks: str) -> "Attention":
        """With the words that these mentions of the text touch marked."""
        spans = [span for mention in mentions for span in mention.spans]

        def marked(token: Token) -> Token:
            touches = any(start < token.span[1] and token.span[0] < end for start, end in spans)
            return replace(token, is_mention=token.part == "text" and touches)

        rows, columns = (list(map(marked, tokens)) for tokens in (self.rows, self.columns))
        return replace(self, rows=rows, columns=columns, marks=marks)

    def between(self, rows: tuple[Part, ...], columns: tuple[Part, ...]) -> "Attention":
        """From these parts to those. What goes elsewhere is not shared out, which would magnify noise."""
        kept_rows = [place for place, token in enumerate(self.rows) if token.part in rows]
        kept_columns = [place for place, token in enumerate(self.columns) if token.part in columns]
        return replace(
            self,
            weights=self.weights[..., kept_rows, :][..., kept_columns],
            rows=[self.rows[place] for place in kept_rows],
            columns=[self.columns[place] for place in kept_columns],
        )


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
        maps.append(Attention(name, weights.cpu().numpy(), tokens, tokens, _sentence(text, window)))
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
        columns = _framed_question(model, name, pieces)
        maps.append(Attention(name, its[None, None], rows, columns, _sentence(text, window)))
    return maps


def _sentence(text: str, window: Window) -> str:
    return text[window.words[0, START] : window.words[-1, END]]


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
