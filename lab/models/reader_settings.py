"""The readers' settings. No torch here, so that checking a file is instant."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator

from lab.corpus.corpus import mentions_in
from lab.errors import LabError
from lab.identity import Off, Resolved
from lab.models.neural_settings import SpanSettings
from lab.models.settings import no_effect
from lab.models.task import Task
from lab.neural.settings import LEAST_PROTOTYPE_MENTIONS
from lab.questions import build_wordings, draw_wordings
from lab.questions.settings import QuestionSettings

if TYPE_CHECKING:
    from lab.models.manifest import Manifest

# Chosen at ten shots, by studies/runne-recipes.yaml. A reader with many examples needs no such help.
_PROTOTYPE_WEIGHT, _MOST_PROTOTYPE_MENTIONS = 4.0, 50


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
    long_wordings: Annotated[bool, Off(False)] = Field(
        default=False,
        description="The wordings that a trunk draws from include some as long as ten examples.",
    )

    def check(self, task: Task) -> None:
        super().check(task)
        if self.long_wordings and not (self.trunk or self.redraw_questions):
            raise no_effect("long_wordings", "only a trunk, or redraw_questions, draws wordings")
        if self.redraw_questions and self._has_set(task):
            raise LabError(
                "model.redraw_questions trains on every template, and a list of templates on its own. "
                "Leave out one of the two."
            )
        for group in "overrides", "per_type":
            for name in getattr(self.questions, group):
                if name in task.corpus.types and name not in task.types:
                    raise no_effect(f"questions.{group}.{name}", "the run doesn't ask for that type")

    def questions_for(self, task: Task) -> dict[str, str]:
        return {name: wordings[0] for name, wordings in self._wordings(task).items()}

    def wordings_for(self, task: Task) -> dict[str, list[str]] | None:
        if self.redraw_questions:
            return draw_wordings(task.corpus, task.types, self.long_wordings)
        return self._wordings(task) if self._has_set(task) else None

    def inherited(self, start: "Manifest", rename: Mapping[str, str], task: Task) -> dict[str, Any]:
        """A renamed type keeps the question that the model knows it by, unless the run words it itself."""
        changes, known = super().inherited(start, rename, task), defaultdict(list)
        for old, new in rename.items():
            if start.questions[old] and new in task.types and new not in self.questions.per_type:
                known[new].append(start.questions[old])
        overrides = {name: " ".join(wordings) for name, wordings in known.items()} | self.questions.overrides
        return changes | {"questions": self.questions.model_copy(update={"overrides": overrides})}

    def _has_set(self, task: Task) -> bool:
        return any(len(self.questions.wordings(name)) > 1 for name in task.types)

    def _wordings(self, task: Task) -> dict[str, list[str]]:
        def count(texts: Sequence[str]) -> list[int]:
            from lab.neural.tokenizer import count_pieces

            return count_pieces(self.tokenizer_for(task.language), texts)

        return build_wordings(task.corpus, self.questions, task.types, count)

    def trunk_model(self) -> Self:
        changes = self.defaults_of("questions") | {"redraw_questions": True}
        return super().trunk_model().model_copy(update=changes)


class JointSettings(ReaderSettings):
    summary = "Reads the question and the sentence together, once for each type (Li et al., 2020)."
    network_keys = "max_span_words", "matcher", "text_position", "one_way_attention"

    kind: Literal["joint"] = "joint"
    matcher: Literal["mlp", "linear"] = Field(
        default="mlp",
        description="Pairs a start with an end: the authors' code has an MLP, their paper a linear layer.",
    )
    unanswerable: int | Literal["all"] = Field(
        default=3,
        description="About how many questions with no answer a sentence is asked; the paper asks `all`.",
    )
    text_position: Annotated[int, Off(0)] = Field(
        default=0,
        ge=0,
        description="The encoder's position for a text's first piece, whatever the question's length; at 0 "
        "the text follows the question, as in the paper.",
    )
    one_way_attention: Annotated[bool, Off(False)] = Field(
        default=False,
        description="The text attends to the question but not the reverse, so that a batch reads each "
        "question once; in the paper each attends to the other.",
    )
    screen: Annotated[float, Off(0)] = Field(
        default=0,
        ge=0,
        lt=1,
        description="Asks a type only of sentences with a word that resembles it this much, where an "
        "average word has 0 and an average mention 1; at 0 every question is asked.",
    )
    prototype_weight: Annotated[NonNegativeFloat | Literal["auto"], Off(0.0)] = Field(
        default="auto",
        description="How much a span's resemblance to the type's training mentions adds to its logit; "
        f"`auto` is {_PROTOTYPE_WEIGHT:g} in adapting to types with {LEAST_PROTOTYPE_MENTIONS} to "
        f"{_MOST_PROTOTYPE_MENTIONS} mentions, and otherwise 0.",
    )
    learn_questions: Annotated[bool, Off(False)] = Field(
        default=False,
        description="Prompt tuning: the embeddings of each question's pieces learn, at the head's rate.",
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
        if self.learn_questions and (self.redraw_questions or self._has_set(task)):
            raise LabError("model.learn_questions needs one wording for each type, and this run has several.")

    def with_implied_defaults(self) -> Self:
        if not self.adapts:
            return self
        recipe = {"dropout": 0.0, "frozen_layers": 0 if self.training.train_embeddings else "third"}
        unset = {key: value for key, value in recipe.items() if key not in self.training.model_fields_set}
        return self.model_copy(update={"training": self.training.model_copy(update=unset)})

    def resolved(self, task: Task, needed: "Mapping[str, Manifest]") -> Self:
        resolved = super().resolved(task, needed)
        weight = self.prototype_weight
        if resolved.training.epochs == 0:  # no training mention is read
            weight = 0.0
        elif weight == "auto":
            weight = _PROTOTYPE_WEIGHT if self.adapts and _suits_prototypes(task) else 0.0
        return resolved.model_copy(update={"prototype_weight": weight})

    def trunk_model(self) -> Self:
        changes = self.defaults_of("learn_questions", "prototype_weight", "screen")
        return super().trunk_model().model_copy(update=changes)


def _suits_prototypes(task: Task) -> bool:
    counts = Counter(mention.type for mention in mentions_in(task.corpus.split("train")))
    return LEAST_PROTOTYPE_MENTIONS <= max(counts[name] for name in task.types) <= _MOST_PROTOTYPE_MENTIONS


class OnePassSettings(ReaderSettings):
    summary = "Reads the sentence once and the questions apart, and scores every span against each."
    network_keys = "max_span_words", "span_width"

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
