"""Resolving a run's settings into its data, its questions and the digest that names it. No torch here."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lab.corpus import Corpus, load_corpus
from lab.corpus.quality.checks import check_for_training
from lab.corpus.replacement import replace_mentions
from lab.document import Document, annotated, with_types
from lab.errors import LabError
from lab.models.kinds import EnsembleSettings
from lab.models.settings import NeuralSettings, ReaderSettings
from lab.questions import build_questions, draw_wordings
from lab.runs.checks import check_effects, check_groups, in_group, training_of
from lab.runs.inputs import identify_inputs
from lab.runs.settings import RunSettings, trunk_settings


@dataclass(frozen=True)
class RunPlan:
    settings: RunSettings
    corpus: Corpus
    language: str
    questions: dict[str, str]  # a baseline's are empty
    inputs: dict[str, Any]  # the encoder and any files that the model's settings name, by their content
    wordings: dict[str, list[str]] | None = None  # which training draws from, if it redraws the questions
    trunk: "RunPlan | None" = None
    teacher: "RunPlan | None" = None  # labels the unannotated documents for this run
    members: "dict[str, RunPlan]" = field(default_factory=dict)  # those of an ensemble's that it trains

    @property
    def needs(self) -> "list[RunPlan]":
        """The runs that must come first."""
        direct = filter(None, (self.trunk, self.teacher, *self.members.values()))
        return [run for each in direct for run in (*each.needs, each)]

    @cached_property
    def id(self) -> str:
        """The same for runs that would train alike, whatever their paths, device or template.

        A setting that is None is left out, so that adding one which is off by default renames no run.
        """
        resolved_below = {"questions", "encoder", "types", "trunk", "parses", "members"}
        model = self.settings.model.model_dump(mode="json", exclude=resolved_below, exclude_none=True)
        content = {
            "model": model,
            **self.inputs,
            "questions": self.questions,
            "data": self.corpus.digests,
            "language": self.language,
            "few_shot_types": sorted(self.corpus.few_shot_types),
            "objective": self.settings.objective,
            "seed": self.settings.seed,
        }
        asked = self.settings.model.asked
        optional = {
            "wordings": self.wordings,
            "trunk": self.trunk and self.trunk.id,
            "members": {name: each.id for name, each in self.members.items()},
            "types": asked != "all" and asked,
        }
        content |= {key: value for key, value in optional.items() if value}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def with_seed(self, seed: int) -> "RunPlan":
        """The seed also draws an episode's support, from which the questions come."""
        settings = self.settings.model_copy(update={"seed": seed})
        if settings.data.shots or self.members:
            return plan_run(settings)
        return replace(self, settings=settings, teacher=self.teacher and self.teacher.with_seed(seed))

    def labelled(self, split: str) -> list[Document]:
        """With the mentions of the asked group of types.

        Train comes in an order of its own, since the id takes no account of how the files list it.
        """
        documents = annotated(self.corpus.splits.get(split, ()))
        if (asked := self.settings.model.asked) != "all":
            documents = with_types(documents, set(in_group(self.corpus.all_types, self.corpus, asked)))
        return (
            sorted(documents, key=lambda each: (each.text, each.mentions)) if split == "train" else documents
        )

    def unannotated(self) -> list[Document]:
        """Those of train and dev, in an order of their own, less any text that is labelled or in test."""
        splits = self.corpus.splits
        pool = [*splits["train"], *splits["dev"]]
        taken = {each.text for each in (*annotated(pool), *splits.get("test", ()))}
        return sorted((each for each in pool if each.text not in taken), key=lambda each: each.text)

    def training_documents(self) -> list[Document]:
        documents, seed = self.labelled("train"), self.settings.seed
        if copies := training_of(self.settings.model).replaced_copies:
            documents += replace_mentions(documents, self.corpus.few_shot_types, copies, self.language, seed)
        return documents


def plan_run(settings: RunSettings) -> RunPlan:
    """Check the data and build the questions."""
    corpus, model = load_corpus(settings.data, seed=settings.seed), settings.model
    check_for_training(corpus)
    check_groups(settings, corpus)
    assert corpus.language is not None
    types = in_group(corpus.types, corpus, model.asked)
    check_effects(model, unasked=set(corpus.types) - set(types))
    if isinstance(model, NeuralSettings):
        model = model.model_copy(update={"encoder": model.encoder_for(corpus.language)})
        settings = settings.model_copy(update={"model": model})
    plan = RunPlan(settings, corpus, corpus.language, dict.fromkeys(types, ""), identify_inputs(model))
    if isinstance(model, NeuralSettings) and model.self_training:
        if not plan.unannotated():
            raise LabError(
                "model.self_training needs unannotated documents, and this run has none. Name raw texts in "
                "data.unannotated. An episode keeps none, and nor does a split that is cut to some documents."
            )
        alone = model.model_copy(update={"self_training": None})
        plan = replace(
            plan, teacher=plan_run(settings.model_copy(update={"model": alone, "score_test": False}))
        )
    if not isinstance(model, ReaderSettings):
        return replace(plan, members=_plan_members(settings))
    return replace(
        plan,
        questions=build_questions(corpus, model.questions, types),
        wordings=draw_wordings(corpus, types) if model.redraw_questions else None,
        trunk=_plan_trunk(settings) if model.trunk else None,
    )


def _plan_members(settings: RunSettings) -> dict[str, RunPlan]:
    plans = {}
    for name, member in (
        settings.model.members.items() if isinstance(settings.model, EnsembleSettings) else ()
    ):
        try:
            if member.model:
                plans[name] = plan_run(settings.model_copy(update={"model": member.model}))
        except LabError as error:
            raise LabError(f"model.members.{name}: {error}") from error
    return plans


def _plan_trunk(settings: RunSettings) -> RunPlan:
    try:
        return plan_run(trunk_settings(settings))
    except LabError as error:
        raise LabError(f"In the trunk, which has its own settings under model.trunk: {error}") from error
