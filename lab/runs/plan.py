"""Resolving a run's settings into its data, its questions and the digest that names it. No torch here."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lab.corpus import Corpus, load_corpus
from lab.corpus.quality.checks import check_for_training
from lab.corpus.settings import DataSettings
from lab.document import Document, annotated
from lab.errors import LabError
from lab.model_code import identify_code
from lab.models import MODELS
from lab.models.manifest import Manifest
from lab.models.settings import NeededRun, in_group
from lab.models.task import Task
from lab.runs.settings import RunSettings, read_run_settings
from lab.scoring import find_metric


@dataclass(frozen=True)
class Need:
    """A run that must come first."""

    role: str  # such as "trunk"
    plan: "RunPlan"
    weights: bool  # or only its predictions
    is_base: bool  # the needing run goes on from its weights


@dataclass(frozen=True)
class RunPlan:
    settings: RunSettings
    task: Task
    questions: dict[str, str]  # a baseline's are empty
    wordings: dict[str, list[str]] | None
    needed: Mapping[str, Need]  # by role
    model_identity: dict[str, Any]  # its settings, files and code

    @property
    def corpus(self) -> Corpus:
        return self.task.corpus

    @property
    def language(self) -> str:
        return self.task.language

    def labelled(self, split: str) -> list[Document]:
        return self.task.labelled(split)

    @property
    def manifest(self) -> Manifest:
        """About what its model's will be."""
        return Manifest(settings=self.settings.model, language=self.language, questions=self.questions)

    @property
    def needs(self) -> "list[RunPlan]":
        """All the runs that must come first, each after those that it needs."""
        return [plan for need in self.needed.values() for plan in (*need.plan.needs, need.plan)]

    @property
    def trunk(self) -> "RunPlan | None":
        """The run whose weights this one goes on from."""
        return next((need.plan for need in self.needed.values() if need.is_base), None)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Everything that changes the result, and nothing else: no path, device or template."""
        asked, metric = self.settings.model.asked, find_metric(self.settings.objective).function
        unless_empty = {
            "wordings": self.wordings,
            "types": asked != "all" and asked,
            "sentences": self.corpus.sentence_digests,
            "objective_code": metric and identify_code(metric, [metric.__module__]),
        }
        return {
            **self.model_identity,
            "questions": self.questions,
            "data": self.corpus.digests,
            "language": self.language,
            "few_shot_types": sorted(self.corpus.few_shot_types),
            "objective": self.settings.objective,
            "seed": self.settings.seed,
            **{key: value for key, value in unless_empty.items() if value},
        }

    @property
    def recorded_identity(self) -> dict[str, Any]:
        """As a run's record has it."""
        short = {"wordings": digest_of(self.wordings)} if self.wordings else {}
        return dict(json.loads(json.dumps(self.identity | short)))

    @cached_property
    def id(self) -> str:
        return digest_of(self.identity)

    def with_seed(self, seed: int) -> "RunPlan":
        """The seed also draws an episode's support, from which the questions come."""
        settings = self.settings.model_copy(update={"seed": seed})
        if settings.data.shots is not None or self.needed:
            return plan_run(settings)
        return replace(self, settings=settings, task=replace(self.task, seed=seed))


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class PlanMemo:
    """What many plans share, for a caller that plans them all from files that it takes to be unchanged."""

    corpora: dict[tuple[DataSettings, int | None], Corpus] = field(default_factory=dict)  # by data and seed
    needs: dict[str, RunPlan] = field(default_factory=dict)  # by their settings


def plan_run(settings: RunSettings, via: tuple[Path, ...] = (), memo: PlanMemo | None = None) -> RunPlan:
    """Check the data and the settings, and build the questions. `via` has the run files that led here."""
    memo = memo or PlanMemo()
    task = _task_of(settings, memo)
    settings.model.check(task)
    _check_scoring(settings, task)
    needed = {
        role: _plan_need(role, run, settings, via, memo) for role, run in settings.model.needed_runs().items()
    }
    model = settings.model.resolved(task, {role: need.plan.manifest for role, need in needed.items()})
    settings = settings.model_copy(update={"model": model})
    questions, wordings = model.questions_for(task), model.wordings_for(task)
    identity = model.identity({role: need.plan.id for role, need in needed.items()})
    return RunPlan(settings, task, questions, wordings, needed, identity | MODELS[model.kind].identity)


def _task_of(settings: RunSettings, memo: PlanMemo) -> Task:
    key = settings.data, None if settings.data.shots is None else settings.seed
    if not (corpus := memo.corpora.get(key)):
        check_for_training(corpus := load_corpus(settings.data, seed=settings.seed))
        memo.corpora[key] = corpus
    assert corpus.language is not None
    scored = frozenset(name for name in corpus.all_types if settings.model.asks(name, corpus.few_shot_types))
    types = tuple(name for name in corpus.types if name in scored)
    return Task(settings.data, corpus, corpus.language, types, scored, settings.seed, settings.score_test)


def _check_scoring(settings: RunSettings, task: Task) -> None:
    group, corpus = find_metric(settings.objective).types, task.corpus
    if not any(in_group(name, group, corpus.few_shot_types) for name in task.scored_types & task.dev_types):
        raise LabError(
            f"objective: {settings.objective} needs {group.replace('_', '-')} types that occur in dev and "
            "are asked. Name the few-shot ones in data.few_shot_types, or choose macro_f1."
        )
    if settings.score_test and not annotated(corpus.splits.get("test", ())):
        raise LabError(f"score_test is on, but {settings.data.path} has no labelled test split.")


def _plan_need(
    role: str, run: NeededRun, settings: RunSettings, via: tuple[Path, ...], memo: PlanMemo
) -> Need:
    try:
        if run.model in via:
            raise LabError(f"{run.model} needs itself first.")
        if isinstance(run.model, Path):
            settings, via = read_run_settings(run.model, {"device": settings.device}), (*via, run.model)
        else:
            changes = {**run.run, "model": run.model, "data": settings.data.model_copy(update=run.data)}
            settings = settings.model_copy(update=changes)
        if not (plan := memo.needs.get(key := settings.model_dump_json())):
            plan = memo.needs[key] = plan_run(settings, via, memo)
    except LabError as error:
        raise LabError(f"{run.place or f'In the {role}'}: {error}") from error
    return Need(role, plan, weights=run.gives != "predictions", is_base=run.gives == "base")
