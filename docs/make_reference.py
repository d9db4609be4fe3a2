"""Write reference.md from the settings classes. Run it after changing a setting: `make reference`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lab.corpus.settings import CorpusFile
from lab.models import DEFAULT_KIND, MODELS, CommonSettings
from lab.report.paper import Paper
from lab.runs.settings import RunSettings
from lab.study.schema import StudyFile

PAGE = Path(__file__).with_name("reference.md")
_OPENING = """# Settings

`make reference` generates this page from the settings classes. A path is relative to the file that holds it.
`--set PATH=VALUE` overrides any setting, as in `--set model.training.epochs=4`. An empty default is absent,
or is fitted to the corpus and the encoder.
"""


def reference() -> str:
    described: set[type[BaseModel]] = {CommonSettings}
    default_model = MODELS[DEFAULT_KIND].settings
    sections = [
        _OPENING,
        *_sections("A study file", "", StudyFile, described),
        *_sections("`paper`", "paper.", Paper, described),
        *_sections("A run file, or a study's `base`", "", RunSettings, described),
        *_sections(
            f"`model.kind: {DEFAULT_KIND}`, the default", "model.", default_model, described, "", ["kind"]
        ),
    ]
    for kind, entry in MODELS.items():
        if kind != DEFAULT_KIND:
            sections += _other_kind(kind, entry.settings, default_model, described)
    sections += _sections("`corpus.yaml`, beside a corpus's files", "", CorpusFile, described)
    return "\n".join(sections)


def _other_kind(
    kind: str,
    settings: type[CommonSettings],
    default_model: type[CommonSettings],
    described: set[type[BaseModel]],
) -> Iterator[str]:
    """Only what differs from the default kind."""
    usual = default_model.model_fields
    shared = [
        key
        for key, field in settings.model_fields.items()
        if key in usual and _row(key, field) == _row(key, usual[key])
    ]
    taken = ", ".join(f"`{key}`" for key in shared if key not in settings.refused_keys)
    note = f"{settings.summary} It takes {taken} as above."
    yield from _sections(f"`model.kind: {kind}`", "model.", settings, described, note, [*shared, "kind"])


def _sections(
    title: str,
    prefix: str,
    settings: type[BaseModel],
    described: set[type[BaseModel]],
    note: str = "",
    left_out: Iterable[str] = (),
) -> Iterator[str]:
    """The group's table, and then those of the groups inside it that have none yet."""
    described.add(settings)
    fields = {key: field for key, field in settings.model_fields.items() if key not in left_out}
    rows = "".join(_row(key, field) for key, field in fields.items())
    table = f"| Key | Default | Meaning |\n|---|---|---|\n{rows}" if rows else ""
    yield "\n".join(filter(None, [f"## {title}\n", note and f"{note}\n", table]))
    # Shallow groups first, so that one which is used twice stands under its shortest path.
    inner = {
        group: key
        for key, field in reversed(fields.items())
        for group in _groups_in(field.annotation)
        if group not in described
    }
    described.update(inner)
    for group, key in reversed(inner.items()):
        yield from _sections(f"`{prefix}{key}`", f"{prefix}{key}.", group, described)


def _groups_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _groups_in(part)


def _row(key: str, field: FieldInfo) -> str:
    meaning = (field.description or "").replace("|", "\\|")
    return f"| `{key}` | {_default(field)} | {meaning} |\n"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel) or value in (None, (), {}, [], ""):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
