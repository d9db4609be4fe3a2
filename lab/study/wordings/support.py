"""The search on one support: a seed's examples of one fold's types, and that fold's trunk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lab.corpus.corpus import digest
from lab.document import with_types
from lab.errors import LabError
from lab.files import write_text
from lab.language import get_language
from lab.progress import Progress, part_of, silent
from lab.questions import QuestionSettings, Subject, Wording, build_questions
from lab.questions.material import gather_material
from lab.questions.sources import open_sources
from lab.runs import load_reader
from lab.runs.folder import RunFolder
from lab.runs.plan import RunPlan, digest_of
from lab.scoring import LEAST_CONFIDENCE, Ranking, rank_candidates
from lab.scoring.ranking import TypeRanking
from lab.stored import read_stored
from lab.study.wordings.climb import Climb
from lab.study.wordings.judge import Judge
from lab.study.wordings.record import TypeSearch
from lab.study.wordings.sentences import LabelledText
from lab.study.wordings.settings import SearchSettings
from lab.study.wordings.similar import SimilarWords

if TYPE_CHECKING:
    from lab.models.reader import Reader

SEARCHED, BEST_TEMPLATE, OWN = "searched", "support's best template", "study's wording"
_VERSION = 1  # of the search, so that another never resumes from this one's records


@dataclass(frozen=True)
class TypeOutcome:
    seed: int
    search: TypeSearch
    gold: list[int]  # the type's mentions in each held-out document
    held_out: dict[str, TypeRanking]  # by wording; empty where the held-out documents lack the type


@dataclass(frozen=True)
class SupportSearch:
    plan: RunPlan
    runs: Path
    settings: SearchSettings
    phrases: Mapping[str, Sequence[str]]
    folder: Path

    @property
    def trunk(self) -> RunPlan:
        assert self.plan.trunk is not None
        return self.plan.trunk

    def check(self) -> None:
        """Raise, before any trunk is trained, what the search would raise later."""
        for tag in self.plan.task.types:
            self._text.sample(tag)
            self._other_questions(tag)

    def run(self, progress: Progress = silent) -> dict[str, TypeOutcome]:
        """By type. Whatever the folder holds already is not done again."""
        outcomes, types = {}, self.plan.task.types
        for number, tag in enumerate(types):
            report = part_of(progress, number / len(types), (number + 1) / len(types), tag)
            search = self._search(tag, report)
            gold = [len(document.mentions or ()) for document in with_types(self._text.held_out, {tag})]
            held_out = self._compare(search) if any(gold) else {}
            outcomes[tag] = TypeOutcome(self.plan.settings.seed, search, gold, held_out)
        return outcomes

    @cached_property
    def _text(self) -> LabelledText:
        return LabelledText.of(self.plan, self.settings.use_dev)

    @cached_property
    def _reader(self) -> "Reader":
        return load_reader(RunFolder.of(self.trunk, self.runs).path, self.plan.settings.device)

    @cached_property
    def _similar_words(self) -> SimilarWords:
        documents = [*self.plan.task.unannotated(), *self.plan.labelled("train")]
        texts = [document.text for document in documents]
        return SimilarWords(texts, get_language(self.plan.language), self._reader.word_vectors)

    @property
    def _labels_used(self) -> list[str]:
        splits = ("train", "dev") if self.settings.use_dev else ("train",)
        unannotated = digest_of([document.text for document in self.plan.task.unannotated()])
        return [unannotated, *(self.plan.corpus.digests[split] for split in splits)]

    def _search(self, tag: str, progress: Progress) -> TypeSearch:
        sources, _ = open_sources(self.plan.corpus, [tag])
        own_phrases = self.phrases.get(tag, ())
        positives, negatives = self._text.sample(tag)
        inputs = [tag, sources.entry(tag).model_dump(), own_phrases, self._labels_used]
        file = self._file("candidates", inputs, ".json")
        search = read_stored(TypeSearch, file) if file.is_file() else TypeSearch(type=tag)
        if search.worth and len(search.candidates) >= self.settings.candidates:
            return search
        subject = Subject(tag, sources, Wording())
        material = gather_material(subject, own_phrases, self._similar_words)
        judge = Judge(self._reader, subject.language, material, positives, negatives)
        for _ in Climb(search, material, judge, self.plan.language, self._fits).rounds(
            self.settings.candidates
        ):
            write_text(file, search.model_dump_json())
            progress("", min(1, len(search.candidates) / self.settings.candidates))
        return search

    def _fits(self, question: str) -> bool:
        try:
            self._reader.asking({"": question})
        except LabError:
            return False
        return True

    def _compare(self, search: TypeSearch) -> dict[str, TypeRanking]:
        questions = {SEARCHED: search.best.question, BEST_TEMPLATE: search.start.question}
        questions |= self._other_questions(search.type)
        return {name: self._rank_held_out(search.type, question) for name, question in questions.items()}

    def _other_questions(self, tag: str) -> dict[str, str]:
        questions = {OWN: self.plan.questions[tag]}
        for wording in self.settings.against:
            name = f"{wording.template}(n={wording.n})" if wording.lists_terms else wording.template
            settings = QuestionSettings(**wording.model_dump())
            questions[name] = build_questions(self.plan.corpus, settings, [tag])[tag]
        return questions

    def _rank_held_out(self, tag: str, question: str) -> TypeRanking:
        gold = with_types(self._text.held_out, {tag})
        file = self._file("held-out", [tag, question, [digest(document).hex() for document in gold]], ".npz")
        if not file.is_file():
            candidates = self._reader.asking({tag: question}).predict(gold, LEAST_CONFIDENCE)
            rank_candidates(gold, candidates).save(file)
        return Ranking.load(file).types[tag]

    def _file(self, kind: str, inputs: object, suffix: str) -> Path:
        """Named by all that decides its content."""
        return self.folder / kind / (digest_of([_VERSION, self.trunk.id, inputs]) + suffix)
