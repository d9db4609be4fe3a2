"""A model together with those adapted from it. Each answers its own types, so nothing is forgotten."""

from collections.abc import Mapping, Sequence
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
        mentions: list[list[Mention]] = [[] for _ in documents]
        parts = [part for part in self.parts if part in self._owner.values()]
        for number, part in enumerate(parts):
            report = part_of(progress, number / len(parts), (number + 1) / len(parts))
            for known, found in zip(mentions, part.find_mentions(documents, least, report), strict=True):
                known += [mention for mention in found if self._owner.get(mention.type) is part]
        return mentions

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
