"""Settings: strict YAML in, validated models out, with errors that name the key."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from lab.errors import LabError, suggest
from lab.files import read_text

_SWITCH_WORDS = {"yes": True, "on": True, "no": False, "off": False}


class Settings(BaseModel):
    """The base of every group of settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if values is None:  # a heading with nothing under it
            return {}
        if not isinstance(values, Mapping):
            return values
        return {key: cls._read_value(key, value) for key, value in values.items()}

    @classmethod
    def _read_value(cls, key: str, value: Any) -> Any:
        """`no` turns a switch off, but where a setting takes text it is a word, such as Norwegian's code."""
        if key not in cls.model_fields:
            raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        annotation = cls.model_fields[key].annotation
        if isinstance(value, bool) and annotation in (int, float, int | None):
            raise ValueError(f"'{key}' needs a number, not {str(value).lower()}")
        if isinstance(value, str) and value.lower() in _SWITCH_WORDS and _is_switch(annotation):
            return _SWITCH_WORDS[value.lower()]
        return value


def _is_switch(annotation: Any) -> bool:
    """Whether a setting of this type may be a truth value, a group or a fixed choice, and nothing else."""
    if get_origin(annotation) is Annotated:
        return _is_switch(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return all(_is_switch(part) for part in get_args(annotation))
    is_group = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return is_group or annotation in (bool, NoneType) or get_origin(annotation) in (Literal, dict)


def resolve_path(path: Path | str, info: ValidationInfo) -> Path:
    """A path in a settings file is relative to that file."""
    return ((info.context or {}).get("folder", Path()) / Path(path).expanduser()).resolve()


SettingsPath = Annotated[Path, AfterValidator(resolve_path)]
AnySettings = TypeVar("AnySettings", bound=BaseModel)


def validate(
    kind: type[AnySettings], values: Any, source: Path | str, folder: Path = Path(), stored: bool = False
) -> AnySettings:
    """Build settings from plain values. `source` names them in errors, and paths start from `folder`.

    `stored` values were checked when the lab wrote them, so they may name a plugin's slot that is absent.
    """
    try:
        return kind.model_validate(values, context={"folder": folder, "stored": stored})
    except ValidationError as error:
        problems = dict.fromkeys(_describe(problem) for problem in error.errors())
        raise LabError("\n".join(f"{source}: {problem}" for problem in problems)) from error


def _describe(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"{problem['input']!r} is not allowed. {suggest(str(problem['input']), choices)}"
    else:
        message = f"{problem['msg']}, not {problem['input']!r}"
    key = ".".join(map(str, problem["loc"]))
    return f"{key}: {message}" if key else message


class _Loader(yaml.SafeLoader):
    """Refuses duplicate keys, where PyYAML would keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"duplicate key '{key.value}'", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads `no` as false, 2027-02-30 as a faulty date and 2e-5 as a string. These follow YAML 1.2.
_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp", ":value"))
    ]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:bool", re.compile(r"^(true|True|TRUE|false|False|FALSE)$"), list("tTfF")
)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file."""
    try:
        values = yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LabError(f"{path}{line}: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise LabError(f"{path} is not YAML: {error}") from error
    if not isinstance(values, dict):
        raise LabError(f"{path} must hold 'key: value' lines.")
    return values


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `dotted.path=value` strings into a mapping. A value is YAML, or else plain text."""
    overrides = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        if not equals:
            raise LabError(f"'{assignment}' must have the form path=value, such as model.training.epochs=4.")
        try:
            value = yaml.load(text, _Loader)
        except yaml.YAMLError:
            value = text
        # A template such as "{name}" or "Найди: {name}" also parses as a mapping.
        is_template = isinstance(value, dict) and (not text.startswith("{") or ":" not in text)
        overrides[path.strip()] = text if is_template and value else value
    return overrides


def override(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values` in which each dotted path is replaced."""
    result = dict(values)
    for path, value in overrides.items():
        key, dot, rest = str(path).partition(".")
        if dot:
            inner = result.get(key) or {}
            if not isinstance(inner, Mapping):
                raise LabError(f"Cannot set '{path}': '{key}' is a single value, not a group of settings.")
            value = override(inner, {rest: value})
        result[key] = value
    return result


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of nested `settings`, with its dotted path."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
