"""Write reference.md from the settings classes. Run it after changing a setting: `make reference`."""

import json
from collections.abc import Iterator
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


class Reference:
    """Describes each group of settings once, and a key that several groups share where it first occurs."""

    def __init__(self) -> None:
        self.parts = [_OPENING]
        self._groups: set[type[BaseModel]] = {CommonSettings}
        self._rows: set[str] = set()

    def add(self, title: str, prefix: str, settings: type[BaseModel]) -> None:
        """The group's table, and then those of the groups inside it."""
        self._groups.add(settings)
        left_out = ("kind", *settings.refused_keys) if issubclass(settings, CommonSettings) else ()
        fields = {key: field for key, field in settings.model_fields.items() if key not in left_out}
        rows = {key: _row(key, field) for key, field in fields.items()}
        shared = ", ".join(f"`{key}`" for key, row in rows.items() if row in self._rows)
        own = "".join(row for row in rows.values() if row not in self._rows)
        self._rows.update(rows.values())

        self.parts.append(f"## {title}\n")
        if note := f"{getattr(settings, 'summary', '')} {shared and f'As above: {shared}.'}".strip():
            self.parts.append(f"{note}\n")
        if own:
            self.parts.append(f"| Key | Default | Meaning |\n|---|---|---|\n{own}")

        # A group that is also used deeper down stands under its shortest path.
        inner: dict[type[BaseModel], str] = {}
        for key, field in fields.items():
            for group in _groups_in(field.annotation):
                if group not in self._groups:
                    inner[group] = key
                    self._groups.add(group)
        for group, key in inner.items():
            self.add(f"`{prefix}{key}`", f"{prefix}{key}.", group)


def reference() -> str:
    page = Reference()
    page.add("A study file", "", StudyFile)
    page.add("`paper`", "paper.", Paper)
    page.add("A run file, or a study's `base`", "", RunSettings)
    page.add("`corpus.yaml`, beside a corpus's files", "", CorpusFile)
    page.add(f"`model.kind: {DEFAULT_KIND}`, the default", "model.", MODELS[DEFAULT_KIND].settings)
    for kind, entry in MODELS.items():
        if kind != DEFAULT_KIND:
            page.add(f"`model.kind: {kind}`", "model.", entry.settings)
    return "\n".join(page.parts)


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
