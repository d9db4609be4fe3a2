"""The final system of Abrosimov and Mosyagina (2022), and its kin: other systems' predictions, combined."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from lab.document import Document, Mention
from lab.errors import LabError
from lab.files import write_text
from lab.models.baselines.ensemble_settings import EnsembleSettings
from lab.models.baselines.members import Known, Member, gather_members, text_digest
from lab.models.copying import copy_model
from lab.models.model import DevPredictions, Model
from lab.models.run_files import RunFiles
from lab.models.task import Task
from lab.neural.gold import Miss
from lab.progress import Progress, silent
from lab.scoring.sources import choose_sources, cross_chosen
from lab.stored import read_stored

_MEMBERS_FILE, _MEMBERS_FOLDER = "members.json", "members"


class _Stored(BaseModel):
    format: Literal[1] = 1
    choices: dict[str, str]
    known: dict[str, Known]


class Ensemble(Model[EnsembleSettings]):
    learns = has_own_reach = False
    members: dict[str, Member]
    choices: dict[str, str]  # a member for each type; empty for a vote or a mean

    def check(self, task: Task) -> None:
        gather_members(self.settings, task, {}, self.device_name)  # those from outside can be checked already

    def prepare(self, task: Task, needed: Mapping[str, RunFiles], own: RunFiles) -> list[Document]:
        self.members = gather_members(self.settings, task, needed, self.device_name)
        return []

    def predict_dev(self, task: Task, progress: Progress = silent) -> DevPredictions:
        """Also makes the ensemble's choices, on all of dev."""
        self.choices = {}
        if self.settings.combine in ("vote", "mean"):
            return super().predict_dev(task, progress)
        dev, groups = task.labelled("dev"), [[name] for name in self.types]
        if self.settings.combine == "group":
            few_shot = [name for name in self.types if name in task.corpus.few_shot_types]
            groups = [[name for name in self.types if name not in few_shot], few_shot]
        systems = {name: self.confident(self.ask_member(name, dev)) for name in self.members}
        self.choices = choose_sources(dev, systems, groups)
        chosen = cross_chosen(dev, systems, groups)
        return DevPredictions(chosen, chosen, {})

    def ask_member(self, name: str, documents: Sequence[Document]) -> list[Document]:
        """Its predictions of the ensemble's types. One with no confidence counts as certain."""
        member = self.members[name]
        new = [each for each in documents if text_digest(each) not in member.known]
        if new and not member.model_folder:
            raise LabError(
                f"The ensemble's member '{name}' has no predictions for document '{new[0].id}', and no "
                "weights to make them with. A file never has any. If a study dropped a run's, get them "
                "back with lab train on the ensemble's run.yaml, or first on that of a member given as `run`."
            )
        found = member.known | (Member.of(member.model.predict(new), None).known if new else {})

        def own(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
            kept = (each for each in mentions if each.type in self.questions)
            return tuple(replace(each, confidence=1.0) if each.confidence is None else each for each in kept)

        return [replace(each, mentions=own(found[text_digest(each)])) for each in documents]

    def find_mentions(
        self, documents: Sequence[Document], least: float, progress: Progress
    ) -> list[list[Mention]]:
        support: list[dict[Mention, float]] = [defaultdict(float) for _ in documents]
        for done, name in enumerate(used := self._used, 1):
            for its, predicted in zip(support, self.ask_member(name, documents), strict=True):
                for each in predicted.mentions or ():
                    if not self.choices or self.choices[each.type] == name:
                        its[each] += 1 if self.settings.combine == "vote" else each.confidence or 0
            progress(name, done / len(used))
        sharers = 1 if self.choices else len(used)
        return [
            [replace(each, confidence=round(total / sharers, 6)) for each, total in its.items()]
            for its in support
        ]

    @property
    def _used(self) -> list[str]:
        return [name for name in self.members if not self.choices or name in self.choices.values()]

    @property
    def facts(self) -> dict[str, Any]:
        weightless = [name for name in self._used if not self.members[name].model_folder]
        return {"choices": self.choices, "weightless_members": weightless}

    def misses(self, documents: Sequence[Document]) -> list[Miss]:
        """Each member has its own."""
        return []

    def save_files(self, folder: Path) -> None:
        for number, name in enumerate(self._used):
            if source := self.members[name].model_folder:
                copy_model(source, folder / _MEMBERS_FOLDER / str(number))
        stored = _Stored(choices=self.choices, known={name: self.members[name].known for name in self._used})
        write_text(folder / _MEMBERS_FILE, stored.model_dump_json())

    def load_files(self, folder: Path) -> None:
        stored = read_stored(_Stored, folder / _MEMBERS_FILE)
        self.choices, self.members = stored.choices, {}
        for number, (name, known) in enumerate(stored.known.items()):
            model_folder = folder / _MEMBERS_FOLDER / str(number)
            self.members[name] = Member(
                known, model_folder if model_folder.is_dir() else None, self.device_name
            )
