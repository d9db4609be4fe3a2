"""A whole model is a first part and those that were adapted from it to other types. No torch here."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from lab.identity import identify_files
from lab.models.manifest import Manifest
from lab.models.run_files import (
    ADDED_FOLDER,
    CHANGES_FILE,
    ENCODER_FOLDER,
    HEAD_FILE,
    RunFiles,
    base_of,
    lineage_of,
)


def sources_of(model: Path) -> list[Path]:
    """The saved models that make this one whole, oldest first: an adapted run's trunk, and then itself."""
    manifest = Manifest.read(model)
    if manifest.added or not manifest.settings.adapts or not (trunk := _trunk_of(model)):
        return [model]
    earlier = sources_of(whole_of(trunk))
    remaining = _questions_of(earlier).keys() - manifest.questions.keys() - renamed_types(manifest)
    return [*earlier, model] if remaining else [model]


def whole_of(part: Path) -> Path:
    return part.parents[1] if part.parent.name == ADDED_FOLDER else part


def _trunk_of(model: Path) -> Path | None:
    if base := base_of(model):
        return base
    run = RunFiles(model.resolve().parent)  # format 1 stored every weight, and named the trunk in the record
    if not (run.record_file.is_file() and (name := run.summary.trunk)):
        return None
    trunk = RunFiles(run.path.with_name(name))
    return trunk.model_folder if trunk.has_weights else None


def renamed_types(manifest: Manifest) -> set[str]:
    """The earlier model's types that this one answers under other names."""
    values = dict(manifest.settings)
    if values.get("trunk") or not (start := values.get("start_from")):
        return set()
    return {old for old, new in start.rename.items() if new in manifest.questions}


def known_questions(model: Path) -> dict[str, str]:
    """Every type that the whole model answers, with its question."""
    return dict(sorted(_questions_of(sources_of(model)).items()))


def _questions_of(sources: list[Path]) -> dict[str, str]:
    questions: dict[str, str] = {}
    for source in sources:
        manifest = Manifest.read(source)
        for name in renamed_types(manifest):
            questions.pop(name, None)
        parts = [Manifest.read(part) for part in manifest.parts(source)]
        questions |= {name: parts[place].questions[name] for name, place in manifest.part_of_type.items()}
    return questions


def part_for(whole: Path, types: Collection[str]) -> Path:
    """The part that answers the most of these types. Of equals the first, which has learnt from the most."""
    manifest = Manifest.read(whole)
    places = [place for name, place in manifest.part_of_type.items() if name in types]
    parts = manifest.parts(whole)
    return parts[max(range(len(parts)), key=places.count)]


def identify_model(model: Path) -> dict[str, Any]:
    """The content of the whole model, wherever it lies."""
    parts = [part for source in sources_of(model) for part in Manifest.read(source).parts(source)]
    weights = (
        folder / name
        for folder in (*lineage_of(parts[0]), *parts[1:])
        for name in (ENCODER_FOLDER, CHANGES_FILE, HEAD_FILE)
    )
    return {
        "files": [identify_files(path, "model.start_from") for path in weights if path.exists()],
        "questions": known_questions(model),
        "thresholds": [(own.settings.threshold, own.thresholds) for own in map(Manifest.read, parts)],
    }
