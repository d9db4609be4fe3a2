"""What every kind of model does: `fit`, `predict`, `save` and `load`, over documents."""

import shutil
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, get_args

import numpy as np

from lab.document import Document, Mention, annotated
from lab.errors import LabError, suggest
from lab.files import files_under
from lab.models.kinds import reader_kinds
from lab.models.manifest import Base, Manifest
from lab.models.run_files import MANIFEST_FILE, RunFiles
from lab.models.settings import CommonSettings, in_group
from lab.models.task import Task
from lab.neural.checkpoint import Checkpoint
from lab.neural.gold import Miss, place_mentions
from lab.neural.settings import Precision
from lab.neural.training import Validate
from lab.neural.windows import Window, whole_sentences
from lab.progress import Progress, part_of, silent
from lab.scoring import LEAST_CONFIDENCE
from lab.scoring.thresholds import cross_tuned, keep_confident, tune_thresholds

AnySettings = TypeVar("AnySettings", bound=CommonSettings)
_LEARNING_SHARE = 0.97


class DevPredictions(NamedTuple):
    scored: list[Document]
    candidates: list[Document]  # down to a low confidence
    thresholds: dict[str, float]  # tuned on all of dev


class EntityGraph(NamedTuple):
    """Of one sentence."""

    words: list[str]
    adjacency: np.ndarray  # [words, words]
    fragments: list[tuple[int, int, str]]  # first word, last word and type
    relations: list[tuple[int, int, str]]  # two fragments' places, and how they relate


class Model(ABC, Generic[AnySettings]):
    """A subclass gives `learn`, `find_mentions`, `save_files` and `load_files`."""

    learns: ClassVar[bool] = True  # one that doesn't is made again rather than loaded
    has_own_reach: ClassVar[bool] = True  # whether `misses` are its own
    packages: ClassVar[tuple[str, ...]] = ()  # whose versions a run records, besides the common ones
    joins_fragments: ClassVar[bool] = False
    why_inexpressible: ClassVar[str] = ""  # of the mentions that `expressible` leaves out

    def __init__(
        self,
        settings: AnySettings,
        language: str,
        questions: Mapping[str, str],
        device: str = "auto",
        saved: Path | None = None,
    ) -> None:
        """`questions` names the types. Only a reader looks at their wording."""
        self.settings, self.language, self.device_name = settings, language, device
        self.questions, self.types = dict(questions), list(questions)
        self.thresholds: dict[str, float] = {}  # of the types that have their own
        self.base: Base | None = None  # while it is adapted from one, and saves only its differences

    def use_wordings(self, wordings: Mapping[str, Sequence[str]]) -> None:
        """Take what the settings' `wordings_for` gave."""
        raise NotImplementedError

    def check(self, task: Task) -> None:
        """Fail now, before any run trains, on what the settings alone can't show."""

    def prepare(self, task: Task, needed: Mapping[str, RunFiles], own: RunFiles) -> list[Document]:
        """Take the finished runs that the settings need, and give the documents to `fit` on."""
        return task.labelled("train")

    def fit(
        self,
        documents: Sequence[Document],
        validate: Validate | None = None,
        seed: int = 1,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
    ) -> int:
        """Keep the best epoch, and return its number. A model that learns in one go has one epoch."""
        loss = self.learn(annotated(documents), part_of(progress, 0, _LEARNING_SHARE), checkpoint)
        if validate:
            validate(1, loss, part_of(progress, _LEARNING_SHARE, 1, "dev"))
        return 1

    def learn(
        self, documents: Sequence[Document], progress: Progress, checkpoint: Checkpoint | None
    ) -> float:
        """Learn in one go, and return the loss, if the model has one."""
        return 0

    @abstractmethod
    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        """Each document's mentions. Those with less than this confidence may be left out."""

    def save_files(self, folder: Path) -> None:
        """Write what was learnt, as JSON or safetensors."""
        raise NotImplementedError

    def load_files(self, folder: Path) -> None:
        raise NotImplementedError

    def predict(
        self,
        documents: Iterable[Document | str] | Document | str,
        threshold: float | None = None,
        progress: Progress = silent,
    ) -> list[Document]:
        """The texts or documents with predicted mentions, in order. `threshold` overrules tuned ones."""
        if threshold is not None and not 0 < threshold < 1:
            raise LabError(f"The threshold must lie between 0 and 1, not {threshold}.")
        return self._predict(as_documents(documents), threshold, progress)

    def _predict(
        self, documents: list[Document], threshold: float | None, progress: Progress
    ) -> list[Document]:
        own = self.thresholds if threshold is None else {}
        threshold = threshold or self.settings.threshold
        found = self._with_mentions(documents, min([threshold, *own.values()]), progress)
        return [keep_confident(document, own, threshold) for document in found]

    def candidates(self, documents: Sequence[Document], progress: Progress = silent) -> list[Document]:
        """Predictions down to a low confidence, for average precision and for tuning thresholds."""
        return self._with_mentions(documents, min(self.settings.threshold, LEAST_CONFIDENCE), progress)

    def _with_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[Document]:
        found = self.find_mentions(documents, least, progress)
        # A document keeps the first of equal mentions.
        return [
            replace(
                document, mentions=tuple(sorted(mentions, key=lambda mention: -(mention.confidence or 0)))
            )
            for document, mentions in zip(documents, found, strict=True)
        ]

    def has_prototype(self, name: str) -> bool:
        """Whether resemblance to this type's training mentions adds to what its question finds."""
        return False

    def threshold_of(self, name: str) -> float:
        return self.thresholds.get(name, self.settings.threshold)

    def confident(self, candidates: Iterable[Document]) -> list[Document]:
        """What `predict` keeps of these."""
        return [keep_confident(document, self.thresholds, self.settings.threshold) for document in candidates]

    def predict_dev(self, task: Task, progress: Progress = silent) -> DevPredictions:
        """Whatever is tuned on dev is tuned, for each scored document, on the others."""
        dev, group = task.labelled("dev"), self.settings.tune_thresholds
        candidates = self.candidates(dev, progress)
        if group == "none":
            return DevPredictions(self.confident(candidates), candidates, {})
        types = [name for name in self.types if in_group(name, group, task.corpus.few_shot_types)]
        tuning = dev, candidates, types, self.settings.threshold
        return DevPredictions(cross_tuned(*tuning), candidates, tune_thresholds(*tuning))

    def set_precision(self, precision: str) -> None:
        """For the predictions from now on."""
        if "precision" not in type(self.settings).model_fields:
            raise LabError(f"A {self.settings.kind} model has no precision to set.")
        if precision not in (valid := get_args(Precision)):
            raise LabError(f"There is no precision '{precision}'. {suggest(precision, valid)}")
        self.settings = self.settings.model_copy(update={"precision": precision})

    def share_weights(self, other: "Model") -> None:
        """Keep one copy in memory of the weights that both have."""

    def asking(self, questions: Mapping[str, str]) -> "Model":
        """A model with the same weights and other questions, for any types."""
        raise LabError(f"A {self.settings.kind} model reads no questions. Use {reader_kinds()}.")

    def entity_graphs(self, text: str) -> list[EntityGraph]:
        """For each sentence, the graph that the model reads and the one that it predicts."""
        raise LabError(f"Only a sodner model has graphs, and this is a {self.settings.kind} model.")

    def save(self, folder: Path | str) -> None:
        """Write a folder that loads with nothing else at hand, except any `base`."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.save_files(folder)
        Manifest(
            settings=self.settings,
            language=self.language,
            questions=self.questions,
            thresholds=self.thresholds,
            base=self.base,
        ).write(folder)
        for file in files_under(folder):  # safetensors writes files that only their owner can read
            shutil.copymode(folder / MANIFEST_FILE, file)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        manifest = Manifest.read(folder)
        settings: Any = manifest.settings
        model = cls(settings, manifest.language, manifest.questions, device, folder.resolve())
        model.load_files(folder.resolve())
        model.thresholds = manifest.thresholds
        return model

    @property
    def epochs(self) -> int:
        """How many `fit` takes, once it has begun."""
        return 1

    @property
    def hardware(self) -> dict[str, str]:
        return {"device": "CPU"}

    @property
    def facts(self) -> dict[str, Any]:
        """Fields of the run's record that only some models fill."""
        return {}

    def misses(self, documents: Sequence[Document]) -> list[Miss]:
        """Those of these documents' mentions that the model can never learn to predict."""
        return self._label(documents)[2]

    def out_of_reach(self, documents: Sequence[Document]) -> dict[str, int]:
        """The misses' counts by cause."""
        return dict(sorted(Counter(each.cause for each in self.misses(documents)).items()))

    def windows_of(self, documents: Sequence[Document]) -> list[Window]:
        return whole_sentences(documents, self.language)

    @property
    def _longest_span(self) -> int | None:
        """In words."""
        return None

    def expressible(self, gold: np.ndarray) -> np.ndarray:
        """Which of a window's mentions the model's output can hold together, [mentions]."""
        return np.ones(len(gold), dtype=bool)

    def _label(self, documents: Sequence[Document]) -> tuple[list[Window], list[np.ndarray], list[Miss]]:
        windows = self.windows_of(documents)
        gold, misses = place_mentions(
            windows, documents, self.types, self._longest_span, self.joins_fragments
        )
        for at, window in enumerate(windows if self.why_inexpressible else ()):
            is_kept = self.expressible(gold[at])
            lost = (kind for first, _, kind, *_ in gold[at][~is_kept].tolist() if first in window.owned)
            misses += [Miss(self.types[kind], self.why_inexpressible) for kind in lost]
            gold[at] = gold[at][is_kept]
        return windows, gold, misses

    def training_set(self, documents: Sequence[Document]) -> tuple[list[Window], list[np.ndarray]]:
        windows, gold, _ = self._label(annotated(documents))
        if not windows:
            raise LabError("There is no annotated text to train on.")
        return windows, gold


def as_documents(given: Iterable[Document | str] | Document | str) -> list[Document]:
    """A plain text's id is its number, from 1."""
    items = [given] if isinstance(given, Document | str) else list(given)
    for item in (item for item in items if not isinstance(item, Document | str)):
        raise LabError(f"A model reads strings or Documents, not {type(item).__name__}: {item!r:.60}")
    return [
        Document(str(number), item) if isinstance(item, str) else item for number, item in enumerate(items, 1)
    ]
