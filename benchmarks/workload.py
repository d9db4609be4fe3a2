"""What every side of the benchmark works on: a corpus's training sentences, its questions and an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from lab.corpus import load_corpus
from lab.corpus.sentences import in_sentences
from lab.corpus.settings import DataSettings
from lab.document import Document, annotated
from lab.questions import build_questions
from lab.questions.settings import QuestionSettings

Item = TypeVar("Item")
_RUBERT_VOCABULARY = 119_547


@dataclass(frozen=True)
class Workload:
    sentences: list[Document]  # from the shortest to the longest
    questions: dict[str, str]
    encoder: str
    device: str
    scale: float  # of every sample
    is_brief: bool = False  # leaves out the floors, every pair in half precision, and 104 types


def read_sentences(path: Path) -> tuple[list[Document], dict[str, str]]:
    corpus = load_corpus(DataSettings(path=path, language="ru"))
    return sentences_by_length(corpus.split("train")), build_questions(corpus, QuestionSettings())


def sentences_by_length(documents: Sequence[Document]) -> list[Document]:
    sentences = (sentence for document in annotated(documents) for sentence in in_sentences(document, "ru"))
    return sorted(sentences, key=lambda sentence: len(sentence.text))


def spread(ordered: Sequence[Item], count: float) -> list[Item]:
    """The middle items of `count` equal parts: a small sample with the lengths of the whole."""
    count = min(len(ordered), max(1, round(count)))
    return [ordered[int((part + 0.5) * len(ordered) / count)] for part in range(count)]


def build_random_encoder(sentences: Sequence[Document], folder: Path) -> str:
    """RuBERT's shape with random weights, and a vocabulary learnt from the sentences."""
    from transformers import BertConfig, BertModel, BertTokenizer

    # At this size, words are split about as often as by a pretrained vocabulary.
    blank = BertTokenizer(do_lower_case=False)
    blank.train_new_from_iterator(
        (sentence.text for sentence in sentences), 12_000, show_progress=False
    ).save_pretrained(folder)
    BertModel(BertConfig(vocab_size=_RUBERT_VOCABULARY)).save_pretrained(folder)
    return str(folder)
