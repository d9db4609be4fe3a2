"""Times one few-shot trial with whichever version of the lab is on the path. JSON comes in and goes out."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from lab.document import Document, Mention
from lab.models.catalogue import build_model
from lab.models.kinds import ModelSettings


def as_documents(rows: list[Any]) -> list[Document]:
    return [
        Document(str(number), text, tuple(Mention(*mention) for mention in mentions))
        for number, (text, mentions) in enumerate(rows)
    ]


def time_trial(job: dict[str, Any]) -> dict[str, float]:
    settings = TypeAdapter(ModelSettings).validate_python(job["settings"])
    model: Any = build_model(settings, "ru", job["questions"], job["device"])
    is_released = not hasattr(model, "candidates")
    if job["trunk"]:
        setattr(model, "trunk" if is_released else "start", Path(job["trunk"]))
    model.fit(as_documents(job["train"][:1]))  # a study's worker has imported and loaded all this before
    began = time.perf_counter()
    model.fit(as_documents(job["train"]))
    trained = time.perf_counter()
    # A trial of this version also keeps the low-confidence predictions that average precision needs.
    (model.predict if is_released else model.candidates)(as_documents(job["dev"]))
    return {"train": trained - began, "predict": time.perf_counter() - trained}


if __name__ == "__main__":
    print(json.dumps(time_trial(json.load(sys.stdin))))
