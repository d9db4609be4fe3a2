"""What settings and files add to a run's id."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from lab.errors import LabError
from lab.files import files_under

AnySettings = TypeVar("AnySettings", bound=BaseModel)


@dataclass(frozen=True)
class Off:
    """Marks the value at which a setting does what the lab did without it: `Annotated[float, Off(1)]`.

    A run's id leaves the setting out at this value, so adding a setting renames no run. `null` means this
    value, and so does a stored model that lacks the setting, whatever today's default is.
    """

    value: Any

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda given: self.value if given is None else given, handler(source)
        )


class Resolved:
    """Marks a setting that enters the id through what it leads to, as a template does by its questions."""


def identify_settings(settings: BaseModel, name: str) -> dict[str, Any]:
    """Plain values, with each path replaced by its content. `name` is the group's, for errors."""
    return _identify(settings, settings.model_dump(mode="json"), name)


def _identify(value: Any, plain: Any, name: str) -> Any:
    if isinstance(value, BaseModel):
        return {
            key: _identify(getattr(value, key), plain[key], f"{name}.{key}")
            for key, field in type(value).model_fields.items()
            if _enters_id(field, getattr(value, key))
        }
    if isinstance(value, Path):
        return identify_files(value, name)
    if isinstance(value, Mapping):
        return {
            key: _identify(item, plain[key], f"{name}.{key}")
            for key, item in zip(plain, value.values(), strict=True)
        }
    if isinstance(value, list | tuple | set | frozenset):
        items = [_identify(item, dumped, name) for item, dumped in zip(value, plain, strict=True)]
        return items if isinstance(value, list | tuple) else sorted(items, key=str)
    return plain


def _enters_id(field: FieldInfo, value: Any) -> bool:
    off = _off_mark(field)
    return value is not None and Resolved not in field.metadata and not (off and off.value == value)


def _off_mark(field: FieldInfo) -> Off | None:
    return next((mark for mark in field.metadata if isinstance(mark, Off)), None)


def as_stored(settings: AnySettings) -> AnySettings:
    """Settings that were read from a stored file, with those that it predates turned off."""
    changes = {}
    for key, field in type(settings).model_fields.items():
        if key not in settings.model_fields_set and (off := _off_mark(field)):
            changes[key] = off.value
        elif isinstance(group := getattr(settings, key), BaseModel):
            changes[key] = as_stored(group)
    return settings.model_copy(update=changes)


def identify_files(path: Path, setting: str) -> list[str]:
    """The digest of a file, or of each file in a folder."""
    if not path.exists():
        raise LabError(f"{setting}: there is no file {path}.")
    return [identify_file(file) for file in files_under(path)]


def identify_file(path: Path) -> str:
    status = path.stat()
    return _digest_file(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _digest_file(path: Path, *stamps: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
