"""Attention from a text to its question: for one sentence, and across a corpus. Torch loads on first use."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lab.document import Document, Mention, annotated
from lab.errors import LabError, suggest

if TYPE_CHECKING:
    from lab.models.attention import Attention
    from lab.models.reader import Reader
    from lab.neural.windows import Window

READINGS = 200
_EXAMPLE_WORDS = 14  # enough for a sentence, and few enough for a column's width


@dataclass(frozen=True)
class Excerpt:
    """The text's attention to the question, in one head or as a mean over several."""

    type: str
    source: str  # which layers and heads
    weights: np.ndarray  # [text, question]
    text: list[str]
    question: list[str]


@dataclass(frozen=True)
class Focus:
    """The percentage of a word's attention that goes to the question, [layers, heads] each."""

    mentions: np.ndarray  # for words in gold mentions of the asked type
    others: np.ndarray  # for the other words of the same sentences; punctuation is in neither
    error: np.ndarray  # the standard error of the excess, over readings

    @property
    def excess(self) -> np.ndarray:
        return self.mentions - self.others


@dataclass(frozen=True)
class FocusChange:
    readings: int  # pairs of a sentence and a type that it mentions
    before: Focus
    after: Focus


def attention_of(model: "Reader", text: str, type: str) -> list["Attention"]:
    """By pieces, for each sentence of the text, or each window of a sentence that is too long."""
    from lab.models.attention import read_attention

    if type not in model.types:
        raise LabError(f"The model has no question for '{type}'. {suggest(type, model.types)}")
    if not model.questions[type]:
        raise LabError(f"The question for '{type}' is empty, so there is nothing to attend to.")
    if not (windows := model.windows_of([Document("", text)])):
        raise LabError("The text has no words.")
    return list(read_attention(model, [(text, window, type) for window in windows]))


def excerpt(attention: "Attention", layer: int | None = None, head: int | None = None) -> Excerpt:
    """Layers and heads count from 0, as in bertviz. None takes the mean over all."""
    weights, sources = attention.weights, []
    for name, chosen in ("layer", layer), ("head", head):
        if chosen is not None and not 0 <= chosen < len(weights):
            raise LabError(f"There is no {name} {chosen}. The last is {len(weights) - 1}, and the first 0.")
        sources.append(f"mean of {len(weights)} {name}s" if chosen is None else f"{name} {chosen}")
        weights = weights.mean(0) if chosen is None else weights[chosen]
    rows = [at for at, token in enumerate(attention.rows) if token.part == "text"]
    # An encoder parks much of its attention on special tokens, which would drown the question's colours.
    parts = ("question",) if attention.is_self_attention else ("question", "special")
    columns = [at for at, token in enumerate(attention.columns) if token.part in parts]
    return Excerpt(
        attention.type,
        ", ".join(sources) if attention.is_self_attention else "the reader's own attention",
        weights[np.ix_(rows, columns)],
        [attention.rows[at].label for at in rows],
        [attention.columns[at].label for at in columns],
    )


def unevenness(attention: "Attention") -> float:
    """The percentage of a row's attention that would have to move to make it even, on average."""
    return float(50 * abs(attention.weights - 1 / len(attention.columns)).sum(-1).mean())


def example(model: "Reader", documents: Sequence[Document]) -> "Attention":
    """For a sentence of handy length and a type that it mentions, chosen without a look at the attention."""
    from lab.models.attention import read_attention

    readings = _answerable(model, documents)
    document, window, mentions = min(readings, key=lambda each: abs(len(each[1].words) - _EXAMPLE_WORDS))
    return next(read_attention(model, [(document.text, window, mentions[0].type)]))


def focus(model: "Reader", documents: Sequence[Document], readings: int = READINGS) -> FocusChange:
    """How much more gold mentions attend to their question than other words do, before and after fine-tuning.

    Both encoders get the same random `readings`, each of which counts equally.
    """
    from lab.models.attention import pretrained_encoder, read_attention

    if model.settings.kind != "joint":
        raise LabError(
            f"The {model.settings.kind} reader's encoder never sees text and question together, "
            "so its layers and heads have no attention to the question."
        )
    answerable = _answerable(model, documents)
    chosen = random.Random(0).sample(answerable, min(max(readings, 0), len(answerable)))
    asked = [(document.text, window, mentions[0].type) for document, window, mentions in chosen]
    stages = []
    for encoder in pretrained_encoder(model), None:
        maps = zip(read_attention(model, asked, encoder), chosen, strict=True)
        shares = np.array([both for each, (*_, gold) in maps if (both := _shares(each.by_words(), gold))])
        if len(shares) < 2:
            raise LabError("This needs at least 2 readings of sentences with both mentions and other words.")
        error = (shares[:, 0] - shares[:, 1]).std(0, ddof=1) / np.sqrt(len(shares))
        stages.append(Focus(shares[:, 0].mean(0), shares[:, 1].mean(0), error))
    return FocusChange(len(shares), *stages)


def _answerable(
    model: "Reader", documents: Sequence[Document]
) -> list[tuple[Document, "Window", list[Mention]]]:
    """Each window with its mentions of one type, for every type that it mentions."""
    from lab.neural.windows import END, START

    if not any(model.questions.values()):
        raise LabError("The model's questions are empty, so there is nothing to attend to.")
    documents, readings = annotated(documents), []
    for window in model.windows_of(documents):
        document, start, end = documents[window.document], window.words[0, START], window.words[-1, END]
        inside = [each for each in document.mentions or () if start <= each.start and each.end <= end]
        for name in sorted({each.type for each in inside} & {*model.types}):
            readings.append((document, window, [each for each in inside if each.type == name]))
    if not readings:
        raise LabError("These documents have no mention of a type that the model asks for.")
    return readings


def _shares(words: "Attention", gold: Sequence[Mention]) -> list[np.ndarray]:
    """What goes to the question from the mentions and from the other words. Empty if either has no word."""
    to_question = 100 * words.weights[..., [token.part == "question" for token in words.columns]].sum(-1)
    spans = [span for mention in gold for span in mention.spans]
    is_text = np.array([each.part == "text" and any(map(str.isalnum, each.word)) for each in words.rows])
    is_gold = np.array([any(a < each.span[1] and each.span[0] < b for a, b in spans) for each in words.rows])
    sides = is_text & is_gold, is_text & ~is_gold
    return [to_question[..., side].mean(-1) for side in sides] if all(map(np.any, sides)) else []
