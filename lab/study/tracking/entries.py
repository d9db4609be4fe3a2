"""What MLflow shows: settings, scores and curves as the keys that it accepts, and a view of them."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from statistics import fmean
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric

from lab.config import flatten
from lab.runs.folder import Epoch, RunRecord
from lab.scoring import Scores
from lab.study.file import Study
from lab.study.results import RunResult, TrialResult
from lab.study.space import as_text, short_path

LOSS_CURVE = "curves/loss"
_SCORE_KEY = re.compile(r"(dev|test)(_\w+_by_type)?/.*|objective(_spread)?|best_epoch|seconds")
_LONGEST_KEY_PART = 100
_LONGEST_VALUE = 6000
VIEW_TAG = "mlflow.sharedViewState.lab"
_NAME_COLUMN = "attributes.`Run Name`"


def safe_key(name: str) -> str:
    """A name that MLflow takes on every system. One that had to change gets a digest: `C++` is not `C#`."""
    safe = re.sub(r"[^\w.-]|^\.|(?<=\.)\.", "_", name)[:_LONGEST_KEY_PART]
    return name if name and safe == name else f"{safe}-{sha256(name.encode()).hexdigest()[:6]}"


def as_params(values: Mapping[str, Any]) -> dict[str, str]:
    return {safe_key(name): as_text(value)[:_LONGEST_VALUE] for name, value in values.items()}


def shared_settings(records: Sequence[RunRecord]) -> dict[str, str]:
    """Those on which the runs agree, so that a trial shows neither one seed nor one fold's types."""
    first, *others = [dict(flatten(record.settings)) for record in records] or [{}]
    return as_params(
        {path: value for path, value in first.items() if all(other.get(path) == value for other in others)}
    )


def columns(study: Study) -> dict[str, str]:
    """A short name for each searched path, since a column's heading shows only its beginning."""
    paths = dict.fromkeys(path for variant in study.variants.values() for path in variant.space)
    return {path: safe_key(short_path(path, paths)) for path in paths}


def searched(study: Study, trial: TrialResult) -> dict[str, str]:
    names = columns(study)
    return as_params({names[path]: value for path, value in _chosen(trial).items()})


def short_name(study: Study, trial: TrialResult) -> str:
    """`examples, n=2`. Words say what they are, and the table has a column for each."""
    names = columns(study)
    parts = [trial.trial.variant] if len(study.variants) > 1 else []
    for path, value in _chosen(trial).items():
        parts.append(value if isinstance(value, str) else f"{names[path]}={as_text(value)}")
    return ", ".join(parts) or trial.label


def _chosen(trial: TrialResult) -> dict[str, Any]:
    return {path: value for path, value in trial.trial.values.items() if path not in trial.trial.ignores}


def questions(trial: TrialResult) -> dict[str, str]:
    """The first seed's. With type folds, each type's comes from the run in which it was few-shot."""
    records = trial.repeats[0].records
    few_shot = {
        name: question
        for record in records
        for name, question in record.questions.items()
        if name in record.few_shot_types
    }
    return records[0].questions | few_shot


def outcome(run: RunResult) -> tuple[str, str]:
    """MLflow's status and description of a run that has ended. It has no status for pruning."""
    if run.record:
        return "FINISHED", "\n\n".join(run.record.notes)
    if run.failure:
        return "FAILED", f"Failed: {run.failure}"
    return "KILLED", f"Pruned at epoch {run.cut_history[-1].epoch}."


def curves(histories: Sequence[Sequence[Epoch]]) -> list[Metric]:
    """The runs' mean, at the epochs that they all reached.

    MLflow shows a metric's last value, so the curves stay apart from the best epoch's `dev/` scores.
    """
    values: dict[tuple[str, int], list[float]] = defaultdict(list)
    for history in histories:
        for epoch in history:
            values[LOSS_CURVE, epoch.epoch].append(epoch.loss)
            for name, score in epoch.dev.items():
                values[f"curves/dev_{safe_key(name)}", epoch.epoch].append(score)
    now = round(time.time() * 1000)
    return [
        Metric(key, fmean(by_run), now, step)
        for (key, step), by_run in values.items()
        if len(by_run) == len(histories)
    ]


def is_score(key: str) -> bool:
    return _SCORE_KEY.fullmatch(key) is not None


def run_scores(study: Study, record: RunRecord) -> dict[str, float]:
    scores = _scores(record.dev, record.test) | {"best_epoch": record.best_epoch, "seconds": record.seconds}
    if (objective := getattr(record.dev, study.objective, None)) is not None:
        scores["objective"] = objective
    return scores


def trial_scores(study: Study, trial: TrialResult) -> dict[str, float]:
    """The means over its seeds, once they are all complete."""
    if not trial.is_complete:
        return {}
    by_seed = [_scores(repeat.dev, repeat.test) for repeat in trial.repeats]
    means = {key: fmean(scores[key] for scores in by_seed if key in scores) for key in by_seed[0]}
    means["best_epoch"] = fmean(record.best_epoch for record in trial.records)
    means["seconds"] = fmean(record.seconds for record in trial.records)
    if objective := trial.score(study.objective):
        means["objective"] = objective.mean
        if objective.spread is not None:
            means["objective_spread"] = objective.spread
    return means


def _scores(dev: Scores | None, test: Scores | None) -> dict[str, float]:
    values: dict[str, float] = {}
    for split, scores in (("dev", dev), ("test", test)):
        if scores:
            values |= {f"{split}/{safe_key(name)}": score for name, score in scores.summary().items()}
            for name, of_type in scores.types.items():
                values[f"{split}_f1_by_type/{safe_key(name)}"] = of_type.f1
    return values


def save_view(client: MlflowClient, experiment: str, study: Study, trials: Sequence[TrialResult]) -> None:
    """The trials, best first, as the UI stores a view. By default it opens with no scores."""
    scores = ["objective", *["objective_spread"] * (len(study.seeds) > 1)]
    scores += [f"dev/{safe_key(name)}" for name in (*study.objectives[1:], "micro_f1")]
    scores += [f"test/{safe_key(study.objective)}"] if study.score_test else []
    scores = [f"metrics.`{score}`" for score in dict.fromkeys(scores)]
    searched = [f"params.`{name}`" for name in columns(study).values()]
    longest_name = max((len(short_name(study, trial)) for trial in trials), default=0)
    order = [_NAME_COLUMN, "runDateAndNestInfo", scores[0], *searched, *scores[1:], "duration"]
    view = {
        "searchFilter": "tags.level = 'trial'",
        "orderByKey": scores[0],
        "orderByAsc": False,
        "selectedColumns": scores + searched,
        "columnOrder": order,
        "columnWidths": {_NAME_COLUMN: min(max(190, 90 + 7 * longest_name), 260)},
    }
    client.set_experiment_tag(experiment, VIEW_TAG, json.dumps(view))
    client.set_experiment_tag(experiment, "mlflow.experimentKind", "custom_model_development")


def page_of(experiment: str) -> str:
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning"
