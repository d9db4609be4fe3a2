"""The search on one support: a seed's examples of one fold's types, and that fold's trunk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lab.corpus.corpus import digest, types_in
from lab.document import Document, with_types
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
from lab.scoring import Ranking, rank_candidates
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

    def is_finished(self) -> bool:
        """Whether the folder holds it all, so that no trunk is needed. Raises what the search would."""
        finished = []
        for tag in self.plan.task.types:
            self._text.sample(tag)
            self._other_questions(tag)
            search = self._recorded(tag)
            finished.append(
                search.has_ended(self.settings.candidates)
                and all(self._ranking_file(tag, text).is_file() for text in self._compared(search).values())
            )
        return all(finished)

    def run(self, progress: Progress = silent) -> dict[str, TypeOutcome]:
        """By type. Whatever the folder holds already is not done again."""
        outcomes, types = {}, self.plan.task.types
        for number, tag in enumerate(types):
            report = part_of(progress, number / len(types), (number + 1) / len(types), tag)
            search = self._search(tag, report)
            gold = [len(document.mentions or ()) for document in self._held_out(tag)]
            held_out = {name: self._rank(tag, question) for name, question in self._compared(search).items()}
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

    def _search(self, tag: str, progress: Progress) -> TypeSearch:
        search, budget = self._recorded(tag), self.settings.candidates
        if search.has_ended(budget):
            return search
        subject, file = self._subject(tag), self._record_file(tag)
        material = gather_material(subject, self.phrases.get(tag, ()), self._similar_words)
        judge = Judge(self._reader, subject.language, material, *self._text.sample(tag))
        for _ in Climb(search, material, judge, self.plan.language, self._fits).rounds(budget):
            write_text(file, search.model_dump_json())
            progress("", min(1, len(search.candidates) / budget))
        return search

    def _recorded(self, tag: str) -> TypeSearch:
        file = self._record_file(tag)
        return read_stored(TypeSearch, file) if file.is_file() else TypeSearch(type=tag)

    def _subject(self, tag: str) -> Subject:
        return Subject(tag, open_sources(self.plan.corpus, [tag])[0], Wording())

    def _fits(self, question: str) -> bool:
        try:
            self._reader.asking({"": question})
        except LabError:
            return False
        return True

    def _compared(self, search: TypeSearch) -> dict[str, str]:
        """The questions to check on held-out documents, by name. None if those lack the type."""
        if search.type not in types_in(self._text.held_out):
            return {}
        found = {SEARCHED: search.best.question, BEST_TEMPLATE: search.start.question}
        return found | self._other_questions(search.type)

    def _other_questions(self, tag: str) -> dict[str, str]:
        questions = {OWN: self.plan.questions[tag]}
        for wording in self.settings.against:
            name = f"{wording.template}(n={wording.n})" if wording.lists_terms else wording.template
            settings = QuestionSettings(**wording.model_dump())
            questions[name] = build_questions(self.plan.corpus, settings, [tag])[tag]
        return questions

    def _held_out(self, tag: str) -> list[Document]:
        return with_types(self._text.held_out, {tag})

    def _rank(self, tag: str, question: str) -> TypeRanking:
        file = self._ranking_file(tag, question)
        if not file.is_file():
            gold = self._held_out(tag)
            rank_candidates(gold, self._reader.asking({tag: question}).candidates(gold)).save(file)
        return Ranking.load(file).types[tag]

    def _record_file(self, tag: str) -> Path:
        given = self._subject(tag).entry.model_dump(), self.phrases.get(tag, ())
        return self._file("candidates", [tag, given, self._choosing_digest], ".json")

    def _ranking_file(self, tag: str, question: str) -> Path:
        return self._file("held-out", [tag, question, self._held_out_digest], ".npz")

    @cached_property
    def _choosing_digest(self) -> str:
        splits = ("train", "dev") if self.settings.use_dev else ("train",)
        unannotated = [document.text for document in self.plan.task.unannotated()]
        return digest_of([unannotated, *(self.plan.corpus.digests[split] for split in splits)])

    @cached_property
    def _held_out_digest(self) -> str:
        """In their order, since a ranking knows a document by its place."""
        return digest_of([digest(document).hex() for document in self._text.held_out])

    def _file(self, kind: str, inputs: object, suffix: str) -> Path:
        """Named by all that decides its content."""
        return self.folder / kind / (digest_of([_VERSION, self.trunk.id, inputs]) + suffix)
