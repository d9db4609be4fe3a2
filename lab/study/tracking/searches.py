"""Showing a search for wordings in MLflow."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlflow.entities import Metric

from lab.study.tracking import database, entries
from lab.study.tracking.nodes import NAME, Nodes
from lab.workspace import Workspace


def log_search(
    workspace: Workspace,
    experiment: str,
    name: str,
    params: Mapping[str, str],
    curves: Mapping[str, Sequence[float]],
    files: Sequence[Path],
    seconds: float = 0,
) -> None:
    """One run, with a step for each candidate, in place of any that has this name."""
    client = database.connect(workspace)
    experiment_id = database.experiment_of(client, experiment, database.artifact_root(workspace))
    nodes = Nodes(client, experiment_id, key_tag="lab.search")
    nodes.discard(name)
    node, now = nodes.ensure(name, {NAME: name}, time.time() - seconds), round(time.time() * 1000)
    points = [
        Metric(entries.safe_key(curve), value, now, step)
        for curve, values in curves.items()
        for step, value in enumerate(values)
    ]
    nodes.log(node, params=entries.as_params(params), points=points)
    for file in files:
        client.log_artifact(node.id, str(file))
    nodes.end(node, "FINISHED", seconds)
