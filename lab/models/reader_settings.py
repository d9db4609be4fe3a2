"""The readers' settings. No torch here, so that checking a file is instant."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from lab.identity import Off, Resolved
from lab.models.settings import SpanSettings, no_effect
from lab.models.task import Task
from lab.questions import build_questions, draw_wordings
from lab.questions.settings import QuestionSettings


class ReaderSettings(SpanSettings):
    reads_questions = True

    questions: Annotated[QuestionSettings, Resolved] = Field(
        default=QuestionSettings(), description="How each type's question is worded."
    )
    max_question_pieces: int = Field(
        default=192, ge=1, description="A longer question is refused, never cut."
    )
    redraw_questions: Annotated[bool, Off(False)] = Field(
        default=False, description="Trains on wordings drawn from every template, as a trunk does."
    )

    def check(self, task: Task) -> None:
        super().check(task)
        for group in "overrides", "per_type":
            for name in getattr(self.questions, group):
                if name in task.corpus.types and name not in task.types:
                    raise no_effect(f"questions.{group}.{name}", "the run doesn't ask for that type")

    def questions_for(self, task: Task) -> dict[str, str]:
        return build_questions(task.corpus, self.questions, task.types)

    def wordings_for(self, task: Task) -> dict[str, list[str]] | None:
        return draw_wordings(task.corpus, task.types) if self.redraw_questions else None

    def trunk_model(self) -> Self:
        changes = self.defaults_of("questions") | {"redraw_questions": True}
        return super().trunk_model().model_copy(update=changes)


class JointSettings(ReaderSettings):
    summary = "Reads the question and the sentence together, once for each type (Li et al., 2020)."

    kind: Literal["joint"] = "joint"
    matcher: Literal["mlp", "linear"] = Field(
        default="mlp",
        description="Pairs a start with an end: the authors' code has an MLP, their paper a linear layer.",
    )
    unanswerable: int | Literal["all"] = Field(
        default=3,
        description="About how many questions with no answer a sentence is asked; the paper asks `all`.",
    )

    @field_validator("unanswerable", mode="before")
    @classmethod
    def _check_unanswerable(cls, value: Any) -> Any:
        if value != "all" and (type(value) is not int or value < 1):
            raise ValueError(f"needs 'all' or a whole number from 1 up, not {value!r}")
        return value

    def check(self, task: Task) -> None:
        super().check(task)
        if self.unanswerable != JointSettings().unanswerable and self.training.negatives and not self.trunk:
            raise no_effect("unanswerable", "training.negatives takes its place")


class OnePassSettings(ReaderSettings):
    summary = "Reads the sentence once and the questions apart, and scores every span against each."

    kind: Literal["one_pass"] = "one_pass"
    span_width: int = Field(default=256, ge=8, description="The size of a span's vector.")
    boundary_smoothing: Annotated[float, Off(0)] = Field(
        default=0,
        ge=0,
        lt=0.5,
        description="The share of a mention's target that goes to the four spans with one border a word off.",
    )
    rare_weighting: Annotated[float, Off(0)] = Field(
        default=0,
        ge=0,
        le=1,
        description="Weights a mention by how much rarer its type is than the commonest, to this power.",
    )
