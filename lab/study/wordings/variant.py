"""Writing a search's wordings, and a study that runs them."""

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml

from lab.config import override, read_yaml
from lab.files import read_text, write_text
from lab.progress import OnNote
from lab.questions.searched import SearchedFile
from lab.study.file import Study
from lab.study.overrides import apply_overrides
from lab.study.schema import BASE, QUESTIONS
from lab.study.space import probes

_NO_TRAINING = {"model.training.epochs": 0}
_LONGEST_NAME = 80


def write_wordings(path: Path, wordings: SearchedFile) -> None:
    write_text(path, _as_yaml(wordings.model_dump()))


def write_study(study: Study, wordings_file: Path, used_dev: bool, on_note: OnNote) -> Path:
    """Beside the study: its own wordings and the searched ones, each with and without training."""
    name = "searched-on-dev" if used_dev else "searched"
    given, _ = apply_overrides(read_yaml(study.file), study.overrides)
    base = study.variants[BASE]
    listed = () if study.samples(base) else base.space
    wordings = {path: given["search"][path] for path in listed if path.startswith(f"{QUESTIONS}.")}
    first_point = {path: value for path, value in probes(base.space)[0].items() if path not in wordings}
    relative = Path(os.path.relpath(wordings_file, study.file.parent)).as_posix()
    searched = {QUESTIONS: {"template": "{searched}", "searched": relative}}
    values = {
        "name": f"{study.name[: _LONGEST_NAME - len(name) - 1]}-{name}",
        "base": override(base.fixed, first_point),
        "search": wordings,
        "variants": {
            name: {"set": searched, "search": {}},
            "untrained": {"set": _NO_TRAINING},
            f"{name}-untrained": {"set": searched | _NO_TRAINING, "search": {}},
        },
        "type_folds": study.type_folds,
        "seeds": list(study.seeds),
    }
    caution = "# Half of dev chose these wordings, so only test can compare them with the others.\n"
    body = (caution if used_dev else "") + _as_yaml({key: value for key, value in values.items() if value})
    path = study.file.with_name(f"{study.file.stem}-{name}.yaml")
    if path.exists() and not _is_untouched(read_text(path)):
        on_note(f"{path} holds your own changes, so it was left as it is. Delete it to get a new one.")
    else:
        write_text(path, _heading(body) + body)
    return path


def _heading(body: str) -> str:
    return f"# Written by `lab questions search` ({sha256(body.encode()).hexdigest()[:8]}).\n"


def _is_untouched(text: str) -> bool:
    heading, newline, body = text.replace("\r\n", "\n").partition("\n")
    return heading + newline == _heading(body)


def _as_yaml(values: Mapping[str, Any]) -> str:
    """Through JSON's types alone, and with no anchors for values that occur twice."""
    return yaml.safe_dump(
        json.loads(json.dumps(values, default=str)), allow_unicode=True, sort_keys=False, width=999
    )
