"""A model together with those adapted from it. Each answers its own types, so nothing is forgotten."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from lab.document import Document, Mention
from lab.models.copying import copy_files
from lab.models.manifest import Manifest
from lab.models.model import EntityGraph, Model
from lab.neural.gold import Miss
from lab.progress import Progress, part_of


class WholeModel(Model):
    """Only ever loaded; `lab.models.copying` puts one together."""

    def __init__(self, folder: Path, parts: Sequence[Model]) -> None:
        self._folder, self.parts = folder, parts
        owners = sorted(Manifest.read(folder).part_of_type.items())
        self._owner = {name: parts[place] for name, place in owners}
        questions = {name: part.questions[name] for name, part in self._owner.items()}
        super().__init__(parts[0].settings, parts[0].language, questions, parts[0].device_name)
        self.thresholds = {
            name: part.threshold_of(name)
            for name, part in self._owner.items()
            if name in part.thresholds or part.settings.threshold != self.settings.threshold
        }

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        return self._gather(lambda part, report: part.find_mentions(documents, least, report), progress)

    def _predict(
        self, documents: list[Document], threshold: float | None, progress: Progress
    ) -> list[Document]:
        """Each part at its own thresholds, since another's lower one would have it list far more spans."""

        def read(part: Model, report: Progress) -> list[Sequence[Mention]]:
            return [document.mentions or () for document in part.predict(documents, threshold, report)]

        found = zip(documents, self._gather(read, progress), strict=True)
        return [replace(document, mentions=tuple(mentions)) for document, mentions in found]

    def _gather(
        self, read: Callable[[Model, Progress], Sequence[Sequence[Mention]]], progress: Progress
    ) -> list[list[Mention]]:
        """Each document's mentions, from the parts that answer their types."""
        parts, answers = [part for part in self.parts if part in self._owner.values()], []
        for number, part in enumerate(parts):
            found = read(part, part_of(progress, number / len(parts), (number + 1) / len(parts)))
            answers.append(
                [[one for one in mentions if self._owner.get(one.type) is part] for mentions in found]
            )
        return [list(chain.from_iterable(mentions)) for mentions in zip(*answers, strict=True)]

    def set_precision(self, precision: str) -> None:
        for part in self.parts:
            part.set_precision(precision)

    def asking(self, questions: Mapping[str, str]) -> Model:
        """The part that knows these types, or else the first, which has met the most."""
        owners = {self._owner.get(name) for name in questions}
        return ((owners.pop() if len(owners) == 1 else None) or self.parts[0]).asking(questions)

    def misses(self, documents: Sequence[Document]) -> list[Miss]:
        first = self.parts[0]
        return [
            miss
            for part in self.parts
            for miss in part.misses(documents)
            if self._owner.get(miss.type, first) is part
        ]

    def entity_graphs(self, text: str) -> list[EntityGraph]:
        return self.parts[-1].entity_graphs(text)

    def save(self, folder: Path | str) -> None:
        copy_files(self._folder, Path(folder))
