"""Reading the JSON files that the lab itself stored, each of which carries a format number."""

import json
from pathlib import Path

from lab.config import AnySettings, validate
from lab.errors import LabError
from lab.files import read_text


def read_stored(kind: type[AnySettings], path: Path) -> AnySettings:
    try:
        values = json.loads(read_text(path))
        number = int(values["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise LabError(f"{path} is damaged, or was not written by the lab ({error}).") from error
    if number > (known := kind.model_fields["format"].default):
        raise LabError(f"{path} has format {number}, and this release reads up to {known}. Upgrade mrc-lab.")
    return validate(kind, values, path, path.parent, stored=True)
