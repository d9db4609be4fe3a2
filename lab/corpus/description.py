"""A small file beside a corpus, for what its other files don't say."""

from pathlib import Path

import yaml

from lab.config import read_yaml, validate
from lab.corpus.settings import CorpusFile

FILE_NAME = "corpus.yaml"


def description_file(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path.with_name(f"{path.name}.{FILE_NAME}")


def read_description(file: Path) -> CorpusFile:
    return validate(CorpusFile, read_yaml(file), file, file.parent)


def merged(descriptions: list[CorpusFile]) -> CorpusFile:
    """Each setting from the first description that gives it."""
    given = {
        key: value for description in descriptions[::-1] for key, value in description if value is not None
    }
    return CorpusFile.model_construct(**given)


def to_yaml(description: CorpusFile) -> str:
    """Nothing, where there is nothing to say."""
    values = {key: value for key, value in description.model_dump(mode="json").items() if value}
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False) if values else ""
