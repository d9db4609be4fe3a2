"""Attention from a text to its question: for one sentence, and across a corpus. Torch loads on first use."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.document import Document, Mention, annotated
from lab.errors import LabError, suggest

if TYPE_CHECKING:
    from lab.models.attention import Attention, Part
    from lab.models.reader import Reader
    from lab.neural.encoder import Encoder
    from lab.neural.windows import Window

READINGS, QUICK_READINGS = 200, 48
ANSWERS, GOLD = "the model's answers", "gold mentions"
_EXAMPLE_WORDS = 14  # enough for a sentence, and few enough for a column's width
_MOST_TELLING_HEADS = 3
_LEAST_ERRORS = 3  # of a telling head's excess, since it is picked from a hundred or so
_NEARLY_EVEN = 5  # percent


class Heads(NamedTuple):
    """A layer and some of its heads. None, and no heads, stand for the mean over all."""

    layer: int | None = None
    heads: tuple[int, ...] = ()


@dataclass(frozen=True)
class Excerpt:
    """The text's attention to the question, in one head or as a mean over several."""

    type: str
    heads: Heads | None  # None where the reader has one attention of its own
    weights: np.ndarray  # [text, question]
    text: list[str]
    question: list[str]
    is_mention: list[bool]  # [text]
    marks: str  # ANSWERS or GOLD

    @property
    def is_nearly_even(self) -> bool:
        return _unevenness(self.weights) < _NEARLY_EVEN


@dataclass(frozen=True)
class Focus:
    """The percentage of a word's attention that goes to the question, [layers, heads] each."""

    mentions: np.ndarray  # for words in gold mentions of the asked type
    others: np.ndarray  # for the other words of the same sentences; punctuation is in neither
    error: np.ndarray  # the standard error of the excess, over readings

    @classmethod
    def of(cls, shares: np.ndarray) -> "Focus":
        mentions, others = shares.swapaxes(0, 1)
        return cls(mentions.mean(0), others.mean(0), (mentions - others).std(0, ddof=1) / len(shares) ** 0.5)

    @property
    def excess(self) -> np.ndarray:
        return self.mentions - self.others

    @property
    def telling(self) -> Heads:
        """The layer whose few best heads have the greatest excess, and those heads. Chance tells nothing."""
        clear = np.where(self.excess > _LEAST_ERRORS * self.error, self.excess, 0)
        best = np.argsort(-clear, kind="stable")[:, :_MOST_TELLING_HEADS]
        layer = int(np.take_along_axis(clear, best, 1).sum(1).argmax())
        heads = tuple(int(head) for head in best[layer] if clear[layer, head])
        return Heads(layer, heads) if heads else Heads()


@dataclass(frozen=True)
class FocusChange:
    readings: int  # pairs of a sentence and a type that it mentions
    before: Focus
    after: Focus


class _Reading(NamedTuple):
    text: str
    window: "Window"
    type: str
    gold: list[Mention]  # of that type, in the window


def question_of(model: "Reader", type: str) -> str:
    if type not in model.types:
        raise LabError(f"The model has no question for '{type}'. {suggest(type, model.types)}")
    if not model.questions[type].strip():
        raise LabError(f"The question for '{type}' is empty, so there is nothing to attend to.")
    return model.questions[type]


def attention_of(model: "Reader", text: str, type: str, question: str | None = None) -> list["Attention"]:
    """By pieces and with the answers marked, for each sentence, or each window of one that is too long.

    A `question` takes the place of the model's own.
    """
    from lab.models.attention import read_attention

    model = model.asking({type: question_of(model, type) if question is None else question})
    question_of(model, type)
    if not (windows := model.windows_of([Document("", text)])):
        raise LabError("The text has no words.")
    [answered] = model.predict(text)
    return [
        attention.marking(answered.mentions or (), ANSWERS)
        for attention in read_attention(model, [(text, window, type) for window in windows])
    ]


def example(model: "Reader", documents: Sequence[Document]) -> "Attention":
    """For a sentence of handy length and a type that it mentions, chosen without a look at the attention."""
    readings = _answerable(model, documents)
    handiest = min(readings, key=lambda reading: abs(len(reading.window.words) - _EXAMPLE_WORDS))
    return next(_read(model, [handiest]))


def excerpt(
    attention: "Attention",
    layer: int | None = None,
    head: int | Sequence[int] | None = None,
    specials: bool = False,
) -> Excerpt:
    """Layers and heads count from 0, as in bertviz. None takes the mean over all.

    An encoder parks much of its attention on `specials` such as [SEP], which drown the question's colours.
    """
    heads = (head,) if isinstance(head, int) else tuple(head or ())
    layers = () if layer is None else (layer,)
    columns: tuple[Part, ...] = ("question", "special") if specials else ("question",)
    shown = attention.between(("text",), columns)
    weights = shown.weights
    for name, chosen in ("layer", layers), ("head", heads):
        for number in (number for number in chosen if not 0 <= number < len(weights)):
            raise LabError(f"There is no {name} {number}. The last is {len(weights) - 1}, and the first 0.")
        weights = (weights[list(chosen)] if chosen else weights).mean(0)
    return Excerpt(
        attention.type,
        Heads(layer, heads) if attention.is_self_attention else None,
        weights,
        [token.label for token in shown.rows],
        [token.label for token in shown.columns],
        [token.is_mention for token in shown.rows],
        attention.marks,
    )


def unevenness(attention: "Attention") -> float:
    """The percentage of a row's attention that would have to move to make it even, on average."""
    return _unevenness(attention.weights)


def _unevenness(weights: np.ndarray) -> float:
    """Rows that differ from each other are uneven too, as under a question of one word."""
    return float(50 * abs(weights - weights.mean()).mean() / max(weights.mean(), 1e-12))


def full_colour(weights: np.ndarray) -> float:
    """The weight to draw darkest. Even attention stays pale, and its ripples don't pass for a pattern."""
    return max(float(weights.max()), min(1.0, 3 * float(weights.mean())), 1e-9)


def focus(model: "Reader", documents: Sequence[Document], readings: int = READINGS) -> FocusChange:
    """How much more gold mentions attend to their question than other words do, before and after fine-tuning.

    Both encoders get the same random `readings`, each of which counts equally.
    """
    from lab.models.attention import pretrained_encoder

    chosen = _sample(model, documents, readings)
    after = _shares(model, chosen)
    before = _shares(model, chosen, pretrained_encoder(model))
    return FocusChange(len(after), Focus.of(before), Focus.of(after))


def telling_heads(model: "Reader", documents: Sequence[Document]) -> Heads:
    """Those that `focus` finds most telling after fine-tuning. Where it can't tell, the mean of all."""
    try:
        return Focus.of(_shares(model, _sample(model, documents, QUICK_READINGS))).telling
    except LabError:
        return Heads()


def _sample(model: "Reader", documents: Sequence[Document], size: int) -> list[_Reading]:
    readings = _answerable(model, documents)
    return random.Random(0).sample(readings, min(max(size, 0), len(readings)))


def _answerable(model: "Reader", documents: Sequence[Document]) -> list[_Reading]:
    """Each window once for every type that it mentions."""
    from lab.neural.windows import END, START

    if not any(model.questions.values()):
        raise LabError("The model's questions are empty, so there is nothing to attend to.")
    documents, readings = annotated(documents), []
    for window in model.windows_of(documents):
        document, start, end = documents[window.document], window.words[0, START], window.words[-1, END]
        mentions = document.mentions or ()
        first, last = (bisect_left(mentions, border, key=attrgetter("start")) for border in (start, end))
        inside = [mention for mention in mentions[first:last] if mention.end <= end]
        for name in sorted({mention.type for mention in inside if model.questions.get(mention.type)}):
            gold = [mention for mention in inside if mention.type == name]
            readings.append(_Reading(document.text, window, name, gold))
    if not readings:
        raise LabError("These documents have no mention of a type that the model asks for.")
    return readings


def _read(
    model: "Reader", readings: Sequence[_Reading], encoder: "Encoder | None" = None
) -> Iterator["Attention"]:
    from lab.models.attention import read_attention

    asked = [(reading.text, reading.window, reading.type) for reading in readings]
    for attention, reading in zip(read_attention(model, asked, encoder), readings, strict=True):
        yield attention.marking(reading.gold, GOLD)


def _shares(model: "Reader", readings: Sequence[_Reading], encoder: "Encoder | None" = None) -> np.ndarray:
    """What goes to the question from mentions and from other words, [readings, 2, layers, heads]."""
    shares = []
    for attention in _read(model, readings, encoder):
        if not attention.is_self_attention:
            raise LabError(
                f"The {model.settings.kind} reader's encoder never sees text and question together, "
                "so its layers and heads have no attention to the question."
            )
        pieces = attention.between(("text",), ("question",))
        words = replace(pieces, weights=pieces.weights.sum(-1, keepdims=True), columns=pieces.columns[:1])
        words = words.by_words()
        is_word = np.array([any(map(str.isalnum, token.word)) for token in words.rows])
        is_mention = np.array([token.is_mention for token in words.rows])
        sides = is_word & is_mention, is_word & ~is_mention
        if all(map(np.any, sides)):
            shares.append([100 * words.weights[..., side, 0].mean(-1) for side in sides])
    if len(shares) < 2:
        raise LabError("This needs at least 2 readings of sentences with both mentions and other words.")
    return np.array(shares)
