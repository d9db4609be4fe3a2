"""An experiment's MLflow runs, written only where they differ from what is wanted of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from lab.study.tracking import database
from lab.study.tracking.database import KEY

NAME, PARENT, NOTE = "mlflow.runName", "mlflow.parentRunId", "mlflow.note.content"


@dataclass
class Node:
    """An MLflow run, with all that it holds but its curves and files."""

    id: str
    status: str
    started: int  # in milliseconds, like `ended`
    ended: int | None
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> "Node":
        info, data = run.info, run.data
        return cls(
            info.run_id, info.status, info.start_time, info.end_time, data.tags, data.params, data.metrics
        )


class Nodes:
    """By the key of what each stands for. The user's own runs have none, and are left alone."""

    def __init__(self, client: MlflowClient, experiment: str, key_tag: str = KEY) -> None:
        self._client, self._experiment, self._key_tag = client, experiment, key_tag
        self.by_key: dict[str, Node] = {}
        for run in database.all_runs(client, experiment):
            if key := run.data.tags.get(key_tag):
                self.discard(key)
                self.by_key[key] = Node.of(run)

    def discard(self, key: str) -> None:
        """To MLflow's bin, since a run's parameters and curves can't be taken back."""
        if node := self.by_key.pop(key, None):
            self._client.delete_run(node.id)

    def ensure(self, key: str, tags: Mapping[str, str], started: float | None = None) -> Node:
        if key not in self.by_key:
            start = round(1000 * (started or time.time()))
            run = self._client.create_run(self._experiment, start, {**tags, self._key_tag: key})
            self.by_key[key] = Node.of(run)
        self.log(self.by_key[key], tags=tags)
        return self.by_key[key]

    def log(
        self,
        node: Node,
        metrics: Mapping[str, float] = {},
        params: Mapping[str, str] = {},
        tags: Mapping[str, str] = {},
        points: Sequence[Metric] = (),
    ) -> None:
        """In one request, or in none if there is nothing new."""
        metrics = {key: value for key, value in metrics.items() if node.metrics.get(key) != value}
        params = {key: value for key, value in params.items() if key not in node.params}
        tags = {key: value for key, value in tags.items() if node.tags.get(key, "") != value}
        if metrics or params or tags or points:
            now = round(time.time() * 1000)
            self._client.log_batch(
                node.id,
                [*points, *(Metric(key, value, now, 0) for key, value in metrics.items())],
                [Param(key, value) for key, value in params.items()],
                [RunTag(key, value) for key, value in tags.items()],
            )
            node.metrics |= {point.key: point.value for point in points} | metrics
            node.params |= params
            node.tags |= tags

    def reopen(self, node: Node) -> None:
        if node.status != "RUNNING":
            self._client.update_run(node.id, "RUNNING")
            node.status = "RUNNING"

    def end(self, node: Node, status: str, seconds: float) -> None:
        """MLflow shows the time from start to end, which is made the time that training took."""
        ended = node.started + round(1000 * seconds)
        if (node.status, node.ended) != (status, ended):
            self._client.set_terminated(node.id, status, ended)
            node.status, node.ended = status, ended
