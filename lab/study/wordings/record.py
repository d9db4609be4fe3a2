"""What the search for one type's wording has tried. It is saved after each round, to resume from."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from lab.document import Span
from lab.questions.drafts import Draft, Part, Phrase


class Mistake(NamedTuple):
    pack: int  # its place among the packs of sentences with no mention
    span: Span


class Candidate(BaseModel):
    round: int
    draft: Draft
    question: str
    template: str = ""  # the shipped one that it is, if any
    params: dict[str, str] = {}  # what Optuna chose
    heats: list[float] = []  # its score in each heat that it reached, on ever more sentences
    score: float | None = None  # on all the sentences, which only a round's winners read
    mistakes: list[Mistake] = []  # its surest, which later candidates are tried on
    is_accepted: bool = False


class PhraseWorth(BaseModel):
    text: str
    part: Part
    source: str
    points: float  # what the wording's score loses without it


class TypeSearch(BaseModel):
    format: Literal[1] = 1
    type: str
    candidates: list[Candidate] = []
    seconds: float = 0
    is_exhausted: bool = False  # no edit gives a new wording
    worth: list[PhraseWorth] = []  # of the best wording's phrases, once the search has ended

    def has_ended(self, budget: int) -> bool:
        return bool(self.worth) and (self.is_exhausted or len(self.candidates) >= budget)

    @property
    def accepted(self) -> list[Candidate]:
        """Each beat the one before it."""
        accepted = (candidate for candidate in self.candidates if candidate.is_accepted)
        return sorted(accepted, key=lambda candidate: candidate.score or 0)

    @property
    def best(self) -> Candidate:
        return self.accepted[-1]

    @property
    def start(self) -> Candidate:
        """The best of the shipped templates."""
        return [candidate for candidate in self.accepted if candidate.template][-1]

    @property
    def added(self) -> list[Phrase]:
        return [phrase for phrase in self.best.draft if phrase not in self.start.draft]

    @property
    def removed(self) -> list[Phrase]:
        return [phrase for phrase in self.start.draft if phrase not in self.best.draft]
