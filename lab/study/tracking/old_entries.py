"""Settings and scores as the keys and values that MLflow accepts."""

import re
import time
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from mlflow.entities import Metric, Param

from lab.runs.folder import Epoch, RunRecord
from lab.study.space import as_text

LOSS_CURVE = "curves/loss"
_LONGEST_KEY_PART = 100
_LONGEST_VALUE = 6000


def safe_key(name: str) -> str:
    """A name that MLflow takes on every system. One that had to change gets a digest: `C++` is not `C#`."""
    safe = re.sub(r"[^\w.-]|^\.|(?<=\.)\.", "_", name)[:_LONGEST_KEY_PART]
    return name if name and safe == name else f"{safe}-{sha256(name.encode()).hexdigest()[:6]}"


def params(settings: Mapping[str, Any]) -> list[Param]:
    return [Param(safe_key(path), as_text(value)[:_LONGEST_VALUE]) for path, value in flatten(settings)]


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def metrics(values: Mapping[str, float | None], step: int = 0) -> list[Metric]:
    now = round(time.time() * 1000)
    return [Metric(key, value, now, step) for key, value in values.items() if value is not None]


def curve_points(epoch: Epoch) -> list[Metric]:
    """MLflow shows a metric's last value, so the curves stay apart from the best epoch's `dev/` scores."""
    scores = {f"curves/dev_{name}": score for name, score in epoch.dev.items()}
    return metrics({LOSS_CURVE: epoch.loss} | scores, epoch.epoch)


def final_scores(record: RunRecord) -> dict[str, float | None]:
    values: dict[str, float | None] = {"best_epoch": record.best_epoch, "seconds": record.seconds}
    for split, scores in (("dev", record.dev), ("test", record.test)):
        if scores:
            values |= {f"{split}/{name}": score for name, score in scores.summary().items()}
            values |= {f"{split}_f1_by_type/{safe_key(name)}": each.f1 for name, each in scores.types.items()}
    return values
