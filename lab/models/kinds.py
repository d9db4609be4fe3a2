"""The kinds of model, and reading settings by their kind. No torch here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BeforeValidator, SerializeAsAny, TypeAdapter, ValidationInfo

from lab.config import read_yaml
from lab.errors import LabError, suggest
from lab.identity import as_stored
from lab.model_code import identify_code
from lab.models.run_files import RunFiles, is_run_file, peek_manifest
from lab.models.settings import START, CommonSettings
from lab.registry import Registry

if TYPE_CHECKING:
    from lab.models.model import Model

DEFAULT_KIND = "joint"
ModelClass = TypeVar("ModelClass", bound="type[Model] | str")


@dataclass(frozen=True)
class Kind:
    settings: type[CommonSettings]
    version: int
    source: "type[Model] | str"

    @property
    def model(self) -> "type[Model]":
        return resolve_name(self.source) if isinstance(self.source, str) else self.source

    @property
    def module(self) -> str:
        return self.source.partition(":")[0] if isinstance(self.source, str) else self.source.__module__

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What its code adds to a run's id: released code enters by its version, any other by its content."""
        classes = [self.settings] if isinstance(self.source, str) else [self.settings, self.source]
        modules = {
            self.module,
            *(base.__module__ for own in classes for base in own.__mro__ if _is_model_code(base)),
        }
        code = identify_code(self.source, modules)
        return ({"version": self.version} if self.version != 1 else {}) | ({"code": code} if code else {})


def _is_model_code(base: type) -> bool:
    """Unlike `object`, `Generic` and pydantic's classes."""
    return any(ancestor.__module__.startswith("lab.models") for ancestor in base.__mro__)


MODELS = Registry[Kind]("model")


def register_model(
    kind: str, settings: type[CommonSettings], version: int = 1
) -> Callable[[ModelClass], ModelClass]:
    """A decorator that makes a `Model` class available as `model.kind`.

    Raise `version` when the same settings would give another result, so that runs get new ids. In place of
    the class, `"module:Class"` puts off its import, and torch's, until a run trains or loads.
    """
    if not (isinstance(kind, str) and isinstance(settings, type) and issubclass(settings, CommonSettings)):
        raise LabError('Give register_model a name and a class of settings: ("mine", SpanSettings).')

    def register(model: ModelClass) -> ModelClass:
        entry = Kind(settings, version, model)
        MODELS.add(kind, entry, entry.module)
        return model

    return register


def settings_class(kind: str | None = None) -> type[CommonSettings]:
    """That of the default kind for None, and for a name that no model has."""
    return MODELS.get(str(kind), MODELS[DEFAULT_KIND]).settings


def reader_kinds() -> str:
    """For a message."""
    return " or ".join(name for name, kind in MODELS.items() if kind.settings.reads_questions)


def _by_kind(values: Any, info: ValidationInfo) -> Any:
    if values is not None and not isinstance(values, Mapping):
        return values
    context = info.context or {}
    values = dict(values or {})
    implied = {} if context.get("stored") else _from_start(values, context.get("folder", Path()))
    values = {"kind": DEFAULT_KIND} | implied | values
    if (kind := str(values["kind"])) not in MODELS:
        raise ValueError(
            f"unknown kind '{kind}'. {suggest(kind, MODELS)} A plugin's model needs: lab --plugin FILE.py"
        )
    settings = MODELS[kind].settings.model_validate(values, context=info.context)
    return settings if context.get("stored") else settings.with_implied_defaults()


def _from_start(values: Mapping[str, Any], folder: Path, via: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The kind of the model in `start_from` and the shape of its network, unless the run has another kind.

    Whatever is wrong with that model is said when the run is planned.
    """
    start = values.get(START)
    given = start.get("path") if isinstance(start, Mapping) else start
    if (
        not isinstance(given, str | PathLike)
        or (path := (folder / Path(given).expanduser()).resolve()) in via
    ):
        return {}
    if is_run_file(path) and path.is_file():
        own = own if isinstance(own := read_yaml(path).get("model"), dict) else {}
        own = {"kind": DEFAULT_KIND} | _from_start(own, path.parent, (*via, path)) | own
    else:
        stored = (peek_manifest(path) or peek_manifest(RunFiles(path).model_folder)).get("settings")
        own = dict(stored_settings(stored)) if stored else {}
    if (kind := str(own.get("kind"))) not in MODELS or values.get("kind", kind) != kind:
        return {}
    settings = MODELS[kind].settings
    keys = ("kind", *settings.network_keys) if START in settings.model_fields else ()
    return {key: own[key] for key in keys if key in own}


ModelSettings = Annotated[SerializeAsAny[CommonSettings], BeforeValidator(_by_kind)]
_ADAPTER: TypeAdapter[CommonSettings] = TypeAdapter(ModelSettings)


def stored_settings(values: Mapping[str, Any]) -> CommonSettings:
    """A model's settings as a run recorded them. Of a plugin's model that isn't loaded, the common ones."""
    if values.get("kind") not in MODELS:
        common = {key: value for key, value in values.items() if key in CommonSettings.model_fields}
        if values.get("trunk") and common.get("types") == "auto":
            common["types"] = "few_shot"
        return CommonSettings.model_validate(common)
    return as_stored(_ADAPTER.validate_python(values, context={"stored": True}))
