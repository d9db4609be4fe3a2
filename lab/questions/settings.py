"""How the questions of a run are worded."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, ValidationInfo, field_validator

from lab.config import Settings, SettingsPath
from lab.questions.templates import (
    FALLBACK_LANGUAGE,
    SLOTS,
    check_slots,
    check_syntax,
    shipped_templates,
    slots_in,
)

Selection = Literal["frequency", "distinctiveness", "diversity", "random", "weighted"]
Control = Literal["none", "empty", "swapped", "absent_terms"]
Changes = dict[str, Any]  # some of a wording's settings; the others are inherited

_DEFAULT_TEMPLATE = "components"


class SlotSettings(Settings):
    """How a template's slots are filled."""

    n: int = Field(default=2, ge=1, description="How many examples or components a question lists.")
    sentences: int = Field(default=1, ge=1, description="How many training sentences it quotes, at most.")
    selection: Selection = Field(default="frequency", description="How those terms are chosen.")
    seed: int = Field(
        default=0, ge=0, description="Seeds a random selection; the run's own seed never moves one."
    )
    stop_words: Literal["drop", "keep"] = Field(
        default="drop", description="Whether stop words and single characters may be components."
    )
    lemmatise: bool = Field(default=True, description="Count components by lemma, not as they are written.")
    label: Literal["name", "tag"] = Field(
        default="name", description="Whether {name} gives the glossary's name or the corpus's tag."
    )


class Wording(SlotSettings):
    """All that decides one question for one type."""

    template: str = Field(default=_DEFAULT_TEMPLATE, description="A template's name, or text with slots.")

    @field_validator("template", mode="before")
    @classmethod
    def _check_template(cls, template: Any, info: ValidationInfo) -> str:
        return _checked_template(template, info)

    def pattern(self, language: str = FALLBACK_LANGUAGE) -> str:
        """The template's text, with its slots unfilled."""
        return shipped_templates(language).get(self.template, self.template)

    @property
    def slots(self) -> list[str]:
        return slots_in(self.pattern())

    @property
    def lists_terms(self) -> bool:
        return any(SLOTS[slot].lists_terms for slot in self.slots if slot in SLOTS)


class WordingSet(SlotSettings):
    """One wording, or several that a run trains on in turn and averages in prediction."""

    template: str | tuple[str | Changes, ...] = Field(
        default=_DEFAULT_TEMPLATE,
        description="A template's name or text with slots; a list of them, such as "
        "[definition, {template: examples, n: 5}], trains on all and predicts with their mean.",
    )

    @field_validator("template", mode="before")
    @classmethod
    def _check_templates(cls, template: Any, info: ValidationInfo) -> Any:
        if not isinstance(template, list | tuple):
            return _checked_template(template, info)
        if not template:
            raise ValueError("the list of wordings is empty")
        members = tuple(_checked_member(member, info) for member in template)
        return members[0] if len(members) == 1 and isinstance(members[0], str) else members

    @property
    def template_name(self) -> str:
        """The template, or a set's as in "definition + examples(n=5)"."""
        return " + ".join(map(_member_name, self._members))

    def members(self) -> list[Wording]:
        return [self.reworded(member) for member in self._members]

    def reworded(self, member: str | Changes) -> Wording:
        """Another template, or some other settings, over these."""
        changes = {"template": member} if isinstance(member, str) else member
        return Wording(**self.model_dump(include=set(SlotSettings.model_fields)) | changes)

    @property
    def _members(self) -> tuple[str | Changes, ...]:
        return (self.template,) if isinstance(self.template, str) else self.template


def _checked_template(template: Any, info: ValidationInfo) -> str:
    if isinstance(template, dict):
        raise ValueError('YAML read this template as a mapping. Put it in quotes, as in "{name}".')
    if not isinstance(template, str):
        raise ValueError(f"needs a template's name or text with slots, not {template!r}")
    check_syntax(template)
    # A stored model holds its questions, so it opens without the plugin that made them.
    if info.context and not info.context.get("stored"):
        check_slots(template, ValueError)
    return template


def _checked_member(member: Any, info: ValidationInfo) -> str | Changes:
    if not isinstance(member, Mapping) or None in member.values():
        return _checked_template(member, info)
    if "template" not in member:
        raise ValueError(f"{dict(member)} names no template. Write it as {{template: examples, n: 5}}.")
    return Wording.model_validate(member, context=info.context).model_dump(exclude_unset=True)


def _member_name(member: str | Changes) -> str:
    if isinstance(member, str):
        return member
    others = ", ".join(f"{key}={value}" for key, value in member.items() if key != "template")
    return f"{member['template']}({others})" if others else member["template"]


def _own_settings(values: Any, info: ValidationInfo) -> Changes:
    """Defaults are left out, so that settings which are saved and read back still inherit."""
    if isinstance(values, str):
        raise ValueError(
            "needs settings, such as {template: examples, n: 5}. A fixed question goes under overrides."
        )
    return WordingSet.model_validate(values, context=info.context).model_dump(mode="json", exclude_unset=True)


class QuestionSettings(WordingSet):
    per_type: dict[str, Annotated[Changes, BeforeValidator(_own_settings)]] = Field(
        default_factory=dict, description="For a type, any of the settings above; the rest are inherited."
    )
    overrides: dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = Field(
        default_factory=dict, description="For a type, a fixed question with no slots; it wins over per_type."
    )
    searched: SettingsPath | None = Field(
        default=None, description="The file from `lab questions search` that fills the slot {searched}."
    )
    control: Control = Field(
        default="none",
        description="Ask nothing, the next type's question, or only terms that dev's mentions lack.",
    )
    pad_to: int | str | Changes = Field(
        default=0,
        description="Pad each question with filler to this many of the encoder's pieces, "
        "or to the length of another wording, such as {template: examples, n: 10}.",
    )

    @field_validator("control", mode="before")
    @classmethod
    def _allow_null(cls, control: Any) -> Any:
        return "none" if control is None else control

    @field_validator("pad_to", mode="before")
    @classmethod
    def _check_length(cls, length: Any, info: ValidationInfo) -> Any:
        if isinstance(length, str | Mapping):
            return _checked_member(length, info)
        if type(length) is not int or length < 0:
            raise ValueError(f"needs a number of pieces or a wording, not {length!r}")
        return length

    def wordings(self, tag: str) -> list[Wording]:
        """The type's own settings, over the shared ones."""
        shared = self.model_dump(include=set(WordingSet.model_fields))
        return WordingSet(**shared | self.per_type.get(tag, {})).members()

    def wording(self, tag: str) -> Wording:
        return self.wordings(tag)[0]

    def unpadded(self) -> Self:
        return self.model_copy(update={"pad_to": 0})

    @property
    def lists_terms(self) -> bool:
        own = (wording for tag in self.per_type for wording in self.wordings(tag))
        return any(wording.lists_terms for wording in (*self.members(), *own))

    @property
    def control_name(self) -> str:
        """Empty for a real wording."""
        if self.control != "none":
            return self.control
        return "padded" if self.pad_to else ""

    @property
    def is_control(self) -> bool:
        return bool(self.control_name)

    @property
    def is_diagnostic(self) -> bool:
        """Whether the questions were made with dev's labels, so that no choice may rest on their score."""
        return self.control == "absent_terms"
