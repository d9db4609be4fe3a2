"""The classical baseline of Buaphet et al. (2022): a feature CRF for each depth, over IOB tags."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from lab.corpus.layers import depth, from_tags, to_tags
from lab.document import Document, Mention
from lab.errors import LabError, import_extra
from lab.language import get_language
from lab.models.baselines.settings import CrfSettings
from lab.models.baselines.tags import depths_of, in_words
from lab.models.model import Model
from lab.neural.checkpoint import Checkpoint
from lab.neural.windows import Window
from lab.progress import Progress, part_of

_CRFS_FILE = "crfs.safetensors"
_NEIGHBOURS = -2, -1, 1, 2


class Crf(Model[CrfSettings]):
    packages = ("python-crfsuite",)
    why_inexpressible = "deeper than model.depths"

    def __init__(self, settings: CrfSettings, *others: Any) -> None:
        super().__init__(settings, *others)
        self._crfsuite = import_extra("pycrfsuite", "python-crfsuite", "The crf model")
        self._crfs: Mapping[str, torch.Tensor] = {}  # the bytes of CRFsuite's files, by depth

    def learn(
        self, documents: Sequence[Document], progress: Progress, checkpoint: Checkpoint | None
    ) -> float:
        windows, gold = self.training_set(documents)
        depths = max(1, *(depth(in_words(each)) for each in gold))
        self.settings = self.settings.model_copy(update={"depths": depths})
        sentences = [self._features(documents, each) for each in windows]
        tags = [
            to_tags(in_words(mentions), len(window.words), depths, bioes=False)
            for window, mentions in zip(windows, gold, strict=True)
        ]
        crfs = {}
        if checkpoint and "loss" in checkpoint.notes:
            crfs = {key: each.clone() for key, each in checkpoint.read().items()}
        notes = checkpoint.notes if checkpoint else {}
        for at in range(len(crfs), depths):
            report = part_of(progress, at / depths, (at + 1) / depths, f"depth {at + 1}/{depths}")
            crfs[str(at)], loss = self._train(sentences, [each[at] for each in tags], report)
            notes["loss"] = notes.get("loss", 0) + loss / len(windows)
            if checkpoint:
                checkpoint.write(crfs)
        self._crfs = crfs
        return notes["loss"]

    def _train(
        self, sentences: Sequence[Any], tags: Sequence[list[str]], progress: Progress
    ) -> tuple[torch.Tensor, float]:
        settings, library_trainer = self.settings, self._crfsuite.Trainer

        class Trainer(library_trainer):  # type: ignore[misc, valid-type]
            def message(self, line: str) -> None:
                if self.logparser.feed(line) == "iteration":
                    progress("", len(self.logparser.iterations) / settings.iterations)

        options = {"c1": settings.l1, "c2": settings.l2, "max_iterations": settings.iterations}
        trainer = Trainer(params=options | {"feature.possible_transitions": True})
        for sentence, its_tags in zip(sentences, tags, strict=True):
            trainer.append(sentence, its_tags)
        with tempfile.TemporaryDirectory() as scratch:
            trainer.train(file := f"{scratch}/crf")
            trained = torch.from_numpy(np.fromfile(file, dtype=np.uint8))
        return trained, (trainer.logparser.last_iteration or {}).get("loss", 0)

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        files = [each.numpy().tobytes() for each in self._crfs.values()]  # a tagger doesn't copy its bytes
        taggers = [self._crfsuite.Tagger() for _ in files]
        for tagger, file in zip(taggers, files, strict=True):
            tagger.open_inmemory(file)
        mentions: list[list[Mention]] = [[] for _ in documents]
        windows = self.windows_of(documents)
        for done, window in enumerate(windows, 1):
            sentence, words = self._features(documents, window), window.words.tolist()
            for tagger in taggers:
                for each in from_tags(tags := tagger.tag(sentence)):
                    chance = min(tagger.marginal(tags[at], at) for at in range(each.start, each.end))
                    start, end, name = (
                        words[each.start][0],
                        words[each.end - 1][1],
                        self.types[int(each.type)],
                    )
                    mentions[window.document].append(Mention(start, end, name, (), round(chance, 6)))
            progress("", done / len(windows))
        return mentions

    def _features(self, documents: Sequence[Document], window: Window) -> Any:
        text = documents[window.document].text
        words = [_describe(text[start:end], self.language) for start, end in window.words.tolist()]
        padded = [("edge", "edge")] * 2 + [each[:2] for each in words] + [("edge", "edge")] * 2
        return self._crfsuite.ItemSequence(
            [
                "bias",
                *own,
                *(f"{step}:{each}" for step in _NEIGHBOURS for each in padded[at + step]),
                f"after:{padded[at - 1][0]} {own[0]}",
                f"before:{own[0]} {padded[at + 1][0]}",
            ]
            for at, own in enumerate(words, 2)
        )

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        return depths_of(gold) < (self.settings.depths or np.inf)

    def save_files(self, folder: Path) -> None:
        save_file(dict(self._crfs), folder / _CRFS_FILE)

    def load_files(self, folder: Path) -> None:
        try:
            self._crfs = {key: each.clone() for key, each in load_file(folder / _CRFS_FILE).items()}
        except SafetensorError as error:
            raise LabError(f"{folder / _CRFS_FILE} is damaged: {error}") from error


@lru_cache(maxsize=100_000)
def _describe(word: str, language: str) -> tuple[str, ...]:
    """A word's features. Its neighbours see the first two."""
    classes = (
        "X" if sign.isupper() else "x" if sign.isalpha() else "9" if sign.isdigit() else sign for sign in word
    )
    shape, lower = "".join(each for each, _ in groupby(classes)), word.lower()
    affixes = (f"prefix={lower[:3]}", f"prefix={lower[:5]}", f"suffix={lower[-2:]}", f"suffix={lower[-4:]}")
    return (
        f"lemma={get_language(language).lemma(word)}",
        f"shape={shape}",
        f"word={word}",
        *dict.fromkeys(affixes),
    )
