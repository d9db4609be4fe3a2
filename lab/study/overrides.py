"""Applying `--set` to a study: to the file's own keys, to every run, and to what is left to search."""

from collections.abc import Mapping
from typing import Any

from lab.config import override
from lab.errors import LabError, suggest
from lab.models import settings_class
from lab.runs.settings import RunSettings
from lab.study.schema import StudyFile
from lab.study.space import Axis, Space, Values

_ABSENT = object()


def apply_overrides(values: dict[str, Any], overrides: Mapping[str, Any]) -> tuple[dict[str, Any], Values]:
    """The file with its own keys overridden, and the run settings that are fixed for every run."""
    pinned = {}
    values = _spell_out_kinds(values)
    for given, value in overrides.items():
        path = given.removeprefix("base.")
        keys = path.split(".")
        if path == "seed":
            keys, value = ["seeds"], [value]
        if keys[0] in StudyFile.model_fields:
            # The keys inside `search`, `controls` and `set` are dotted paths themselves.
            depth = {"search": 1, "controls": 1, "variants": 3}.get(keys[0], len(keys))
            values = _spell_out_kinds(_put(values, path.split(".", depth) if "." in path else keys, value))
        elif keys[0] in RunSettings.model_fields:
            pinned[path] = value
        else:
            valid = {*StudyFile.model_fields, *RunSettings.model_fields}
            raise LabError(f"Cannot set '{given}': unknown key '{keys[0]}'. {suggest(keys[0], valid)}")
    return values, pinned


def _put(group: Any, keys: list[str], value: Any) -> dict[str, Any]:
    group = group if isinstance(group, dict) else {}
    return group | {keys[0]: _put(group.get(keys[0]), keys[1:], value) if keys[1:] else value}


def _spell_out_kinds(values: dict[str, Any]) -> dict[str, Any]:
    named = (key for key in ("sampler", "pruner") if isinstance(values.get(key), str))
    values = values | {key: {"kind": values[key]} for key in named}
    if isinstance(kinds := values.get("controls"), list) and kinds:
        values["controls"] = {"kinds": kinds}
    return values


def pin(run: Mapping[str, Any], pinned: Values) -> dict[str, Any]:
    """A setting that this kind of model lacks is passed over, or passed on to the models inside it."""
    whole = override(run, pinned)
    kind, members, start = (value_at(whole, f"model.{key}") for key in ("kind", "members", "start_from"))
    if kind is _ABSENT and start not in (_ABSENT, None):  # its kind is that of the model it starts from
        return whole
    model = settings_class(None if kind is _ABSENT else kind)
    keys = model.model_fields.keys() - model.refused_keys
    lacking = {
        path: value
        for path, value in pinned.items()
        if path.startswith("model.") and path.split(".")[1] not in keys
    }
    fixed = override(run, {path: value for path, value in pinned.items() if path not in lacking})
    if lacking and isinstance(members, Mapping):
        fixed["model"] = fixed["model"] | {
            "members": {
                name: member if value_at(member, "model") is _ABSENT else pin(member, lacking)
                for name, member in fixed["model"].get("members", {}).items()
            }
        }
    return fixed


def holds(run: Any, path: str) -> bool:
    """Whether the run, or any of its members, sets this path."""
    members = value_at(run, "model.members")
    inner = members.values() if isinstance(members, Mapping) else ()
    return value_at(run, path) is not _ABSENT or any(holds(member, path) for member in inner)


def value_at(group: Any, path: str) -> Any:
    for key in path.split("."):
        group = group.get(key, _ABSENT) if isinstance(group, Mapping) else _ABSENT
    return group


def without(space: Space, assignments: Mapping[str, Any]) -> Space:
    """What is left to search once `assignments` hold. One inside a searched group goes into each choice."""
    assigned = override({}, assignments)
    left: dict[str, Axis] = {}
    for path, axis in space.items():
        if value_at(assigned, path) is _ABSENT:
            left[path] = axis
        elif isinstance(axis, list) and (inner := _inside(path, assignments)):
            left[path] = [override(choice, inner) if isinstance(choice, dict) else choice for choice in axis]
    return left


def _inside(group: str, assignments: Mapping[str, Any]) -> Values:
    prefix = f"{group}."
    return {
        path.removeprefix(prefix): value for path, value in assignments.items() if path.startswith(prefix)
    }
