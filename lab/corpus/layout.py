"""Finding a corpus's files on the disk, with the split and the format of each. No document is read."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from lab.config import validate
from lab.corpus.description import FILE_NAME, description_file, merged, read_description
from lab.corpus.folders import entries, files_under
from lab.corpus.formats import runne
from lab.corpus.formats.table import Format, Sample, choose_format, claims_suffix, recognised_format
from lab.corpus.settings import CorpusFile, ReadSettings
from lab.corpus.splits import (
    SPLITS,
    UNSPLIT,
    are_shards,
    hints_at_split,
    is_original,
    names_a_shard,
    split_called,
    split_mentioned,
    splits_among,
)
from lab.errors import LabError, suggest

_PAPERWORK = re.compile(r"(readme|licen[cs]e)(\.\w+)?|.*\.conf|ners\.txt|.*corpus\.yaml", re.IGNORECASE)
_OFTEN_METADATA = (".json", ".tsv")
_NAME_THE_SPLITS = (
    f"Name each split's files in {FILE_NAME}, as in splits: {{train: [a.tsv, b.tsv], test: c.tsv}}."
)

Parts = dict[str, list[Path]]  # each split's files and folders


class Source(NamedTuple):
    """A file, and how to read it."""

    path: Path
    root: Path  # the folder from which a text's id starts
    format: Format
    settings: ReadSettings

    @property
    def files(self) -> list[Path]:
        return [self.path, *self.format.companions(self.path)]


@dataclass(frozen=True)
class Layout:
    splits: dict[str, list[Source]]
    parts: Parts
    description: CorpusFile
    files: list[Path]  # all that reading depends on
    passed_over: list[Path]
    paperwork: list[Path]  # a README or the like, which is no loss


def find_layout(
    path: Path,
    said: Mapping[str, Any],
    *,
    pooled: bool = False,
    predicted: bool = False,
    ignores: Callable[[Path], bool] = lambda file: False,
) -> Layout:
    """`said` overrules any corpus.yaml. `pooled` is for a caller who wants the texts, whatever their splits.

    A path is also described by the corpus.yaml of the folder that it is in, unless it is `predicted`.
    """
    if not path.exists():
        raise LabError(f"{path} does not exist.{_hint(path)}")
    search = _Search(path, validate(ReadSettings, said, "--read"), predicted, ignores)
    named = search.named_parts(path) if path.is_dir() else {}
    if path.is_dir() and not named and not pooled:
        named = search.parts_below(path)
    parts = named or {split_called(_name(path)) or UNSPLIT: [path]}
    splits = {split: [s for part in paths for s in search.sources(part)] for split, paths in parts.items()}
    if path.is_dir() and not named and not pooled:
        _refuse_unnamed_splits(path, splits.get(UNSPLIT, []))
    described = {file: description for file, description in search.descriptions.items() if description}
    files = [
        *(file for sources in splits.values() for source in sources for file in source.files),
        *described,
    ]
    unused = list(_unused(path, {*files, *search.releases})) if path.is_dir() else []
    paperwork = [file for file in unused if _is_paperwork(file)]
    passed_over = [file for file in unused if not _is_paperwork(file)]
    return Layout(splits, parts, merged(list(described.values())), files, passed_over, paperwork)


class _Search:
    def __init__(
        self, top: Path, said: ReadSettings, predicted: bool, ignores: Callable[[Path], bool]
    ) -> None:
        self._said, self._predicted, self._ignores = said, predicted, ignores
        self.releases: list[Path] = []  # folders whose every file is accounted for
        self.descriptions: dict[Path, CorpusFile | None] = {}
        self._top = top
        own = self._description(top)
        inherited = None if predicted else self._inherited_description(top, has_own=bool(own))
        self._folder_settings = {
            top: (inherited.reading() if inherited else {}) | (own.reading() if own else {})
        }

    def _description(self, path: Path) -> CorpusFile | None:
        if (file := description_file(path)) not in self.descriptions:
            self.descriptions[file] = read_description(file) if file.is_file() else None
        return self.descriptions[file]

    def _inherited_description(self, path: Path, has_own: bool) -> CorpusFile | None:
        """A split takes all that its folder says. Another file takes the language and the way to read it."""
        if split_called(path.stem):
            return self._description(path.parent)
        if has_own or path.is_dir() or not (whole := self._description(path.parent)):
            return None
        part = CorpusFile(language=whole.language, **whole.reading())
        self.descriptions[description_file(path.parent)] = part
        return part

    def _described(self, path: Path) -> dict[str, Any]:
        """How to read a path, by the nearest descriptions."""
        if path not in self._folder_settings:
            outer = self._described(path.parent if self._top in path.parents else self._top)
            own = self._description(path)
            self._folder_settings[path] = outer | (own.reading() if own else {})
        return self._folder_settings[path]

    def _sample(self, file: Path) -> Sample:
        described = self._described(file)
        settings = self._said.model_copy(update=described | self._said.reading()) if described else self._said
        return Sample(file, settings)

    def named_parts(self, folder: Path) -> Parts:
        """The splits that a folder's description lists, or its files and subfolders named for them."""
        description = self._description(folder)
        if description and description.splits:
            listed: Parts = {split: _listed(folder, names) for split, names in description.splits.items()}
            _refuse_shared_files(folder, listed)
            return {split: listed[split] for split in (*SPLITS, UNSPLIT) if split in listed}
        if runne.is_release(folder):
            self.releases.append(folder)
            return self.named_parts(folder / runne.LINES)
        paths = [path for path in entries(folder) if not self._ignores(path)]
        labels = {path for path in paths if path.suffix.lower() == ".ann"}
        rank_of_brat = _rank_of_brat(labels)
        splits = splits_among({_name(path) for path in paths})
        splits = {
            name: split for name, split in splits.items() if is_original(name, self._predicted)
        } or splits
        ranked: dict[str, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for path in paths:
            split = splits.get(_name(path))
            if split and (rank := rank_of_brat if path in labels else self._rank(path)):
                ranked[split][rank].append(path)
        parts = {split: _best_named(ranked[split][max(ranked[split])]) for split in SPLITS if split in ranked}
        _refuse_folds(parts)
        return parts

    def _rank(self, path: Path) -> int:
        """How surely a path holds many documents: not at all, or by its content or its suffix, or by both."""
        if path.is_dir():
            return 2
        if _is_paperwork(path) or runne.answers_to(path).is_file():
            return 0
        sample = self._sample(path)
        format = recognised_format(sample)
        if format is None:
            return int(claims_suffix(sample) and not choose_format(sample).is_one_text)
        return 0 if format.is_one_text else 1 + claims_suffix(sample)

    def parts_below(self, folder: Path) -> Parts:
        """The splits further down, where an archive unpacks them."""
        found = dict(self._folders_with_parts(folder))
        if len(found) > 1:
            first, second, *_ = found
            raise LabError(
                f"Both {first} and {second} hold splits. Give one of them as the corpus. "
                f"Or, to join them: {_NAME_THE_SPLITS}"
            )
        for inner, parts in found.items():
            if len(parts) == 1 and any(
                not file.is_relative_to(inner) for file in self._readable_files(folder)
            ):
                raise LabError(f"{inner} holds a split, unlike the rest of {folder}. {_NAME_THE_SPLITS}")
            return parts
        return {}

    def _folders_with_parts(self, folder: Path) -> Iterator[tuple[Path, Parts]]:
        for inner in entries(folder):
            if inner.is_dir() and not folder.resolve().is_relative_to(inner.resolve()):
                parts = self.named_parts(inner)
                yield from [(inner, parts)] if parts else self._folders_with_parts(inner)

    def sources(self, part: Path) -> list[Source]:
        files = self._readable_files(part) if part.is_dir() else [part]
        if not files:
            raise LabError(
                f"{part} holds no documents in a format that the lab recognises. "
                f"Name one of its files, or say format in {FILE_NAME}."
            )
        release = next((folder for folder in self.releases if folder in part.parents), None)
        root = release or (part if part.is_dir() else part.parent)
        samples = map(self._sample, files)
        sources = [Source(sample.path, root, choose_format(sample), sample.settings) for sample in samples]
        brat = next((source.format for source in sources if source.format.name == "brat"), None)
        # Among brat's texts, one with no .ann is brat's too.
        return [s._replace(format=brat) if brat and s.format.name == "text" else s for s in sources]

    def _readable_files(self, folder: Path) -> list[Path]:
        """A brat text stands for its labels too."""
        files = [file for file in files_under(folder) if not self._ignores(file)]
        labelled = {file.with_suffix("") for file in files if file.suffix.lower() == ".ann"}
        texts = {file.with_suffix("") for file in files if file.suffix.lower() == ".txt"}
        samples = [
            self._sample(file)
            for file in files
            if (file.suffix.lower() != ".ann" or file.with_suffix("") not in texts)
            and (not _is_paperwork(file) or file.with_suffix("") in labelled)
        ]
        known = [sample for sample in samples if claims_suffix(sample)]
        sure = [s for s in known if s.path.suffix.lower() not in _OFTEN_METADATA or recognised_format(s)]
        return [sample.path for sample in sure or known or filter(recognised_format, samples)]


def _hint(missing: Path) -> str:
    if missing.name.lower() == "runne":
        return f" Download it with: lab data get runne --to {missing}"
    names = [path.name for path in entries(missing.parent)] if missing.parent.is_dir() else []
    hint = suggest(missing.name, names)
    return f" {hint}" if hint.endswith("?") else ""


def _name(path: Path) -> str:
    """Without the suffix, unless that is a split's name, as in eng.train."""
    return (
        path.name if path.is_dir() or split_called(path.suffix[1:]) else path.stem.removesuffix(runne.ANSWERS)
    )


def _is_paperwork(path: Path) -> bool:
    return bool(_PAPERWORK.fullmatch(path.name))


def _rank_of_brat(labels: set[Path]) -> int:
    """One brat document called "test" among others is only a document."""
    splits = {split_mentioned(path.stem) for path in labels} - {None}
    return 2 if len(splits) == len(labels) > 1 or all(split_called(path.stem) for path in labels) else 0


def _listed(folder: Path, names: tuple[str, ...]) -> list[Path]:
    paths = []
    for name in names:
        found = [name] if (folder / name).exists() else sorted(glob(name, root_dir=folder))  # noqa: PTH207
        if not found:
            raise LabError(f"{folder / FILE_NAME} names {name}, which does not exist.{_hint(folder / name)}")
        paths += [folder / match for match in found if not match.endswith(FILE_NAME)]
    if not paths:
        raise LabError(f"{folder / FILE_NAME} names no file for one of its splits.")
    return list(dict.fromkeys(paths))


def _refuse_shared_files(folder: Path, parts: Parts) -> None:
    owners: dict[Path, str] = {}
    for split, paths in parts.items():
        for file in (file for path in paths for file in (files_under(path) if path.is_dir() else [path])):
            if (owner := owners.setdefault(file.resolve(), split)) != split:
                raise LabError(f"{folder / FILE_NAME} puts {file} in both {owner} and {split}.")


def _best_named(paths: list[Path]) -> list[Path]:
    """test.tsv wins over test_predictions.tsv and test (1).tsv, while train-1 and train-2 are shards."""
    if exact := [path for path in paths if split_called(_name(path))]:
        best, is_joined = exact, False
    else:
        names = "|".join(re.escape(_name(path)) for path in paths)
        best = [path for path in paths if not re.match(rf"(?:{names})(?![\W_]?\d)[\W_]", _name(path))]
        is_joined = are_shards([path.name for path in best])
    if len(best) > 1 and not is_joined:
        raise LabError(f"{best[0]} and {best[1]} name the same split. {_NAME_THE_SPLITS}")
    return best


def _refuse_folds(parts: Parts) -> None:
    """Where train_1 and train_2 have a test_1 and a test_2, each may hold the other's test."""
    train, held_out = parts.get("train", []), parts.get("test") or parts.get("dev", [])
    if len(train) == len(held_out) > 1 and not names_a_shard(train[0].name):
        raise LabError(
            f"{train[0]} and {train[1]} may be folds, and not parts of one split. {_NAME_THE_SPLITS}"
        )


def _refuse_unnamed_splits(folder: Path, sources: list[Source]) -> None:
    """Pooled and split again, a test set would end up in train."""
    places = {source.path.parent if source.format.is_one_text else source.path for source in sources}
    hinting = sorted(place for place in places if hints_at_split(str(place.relative_to(folder))))
    if hinting and len(places) > 1:
        raise LabError(
            f"{hinting[0]} looks like a split, but its name doesn't say which. Call the files train, dev and "
            f"test. Or: {_NAME_THE_SPLITS} To pool them, list them all under 'all'."
        )


def _unused(folder: Path, used: set[Path]) -> Iterator[Path]:
    """A folder that is wholly unused stands for its files."""
    partly_used = {parent for inner in {path.parent for path in used} for parent in (inner, *inner.parents)}
    waiting = [] if folder in used else entries(folder)
    for path in waiting:
        if path in used:
            continue
        if path in partly_used:
            waiting += entries(path)
        else:
            yield path
