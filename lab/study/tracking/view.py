"""How the UI opens on a study. By default it shows a page for generative models, and no scores."""

import json
from collections.abc import Sequence

from mlflow import MlflowClient

from lab.study.file import Study
from lab.study.results import TrialResult
from lab.study.tracking import entries

VIEW_TAG = "mlflow.sharedViewState.lab"
_NAME_COLUMN = "attributes.`Run Name`"


def save_view(client: MlflowClient, experiment: str, study: Study, trials: Sequence[TrialResult]) -> None:
    """As the UI's own list of views stores one: the trials, best first, with their scores and settings."""
    scores = ["objective", *["objective_spread"] * (len(study.seeds) > 1)]
    scores += [f"dev/{entries.safe_key(name)}" for name in (*study.objectives[1:], "micro_f1")]
    scores += [f"test/{entries.safe_key(study.objective)}"] if study.score_test else []
    scores = [f"metrics.`{score}`" for score in dict.fromkeys(scores)]
    searched = [f"params.`{name}`" for name in entries.columns(study).values()]
    longest_name = max((len(entries.short_name(study, trial)) for trial in trials), default=0)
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
