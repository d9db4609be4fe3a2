"""Writing figures, tables and pages into a folder, and never over a file that is the user's."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lab.errors import LabError
from lab.files import read_text, write_bytes, write_text

Files = Mapping[str, str | bytes]  # contents by path inside the folder

_LIST = ".written"  # a line for each file that the lab wrote here: its path, a tab and its digest
_MOST_NAMED = 5


def write_files(folder: Path, files: Files, inputs: Iterable[Path | None] = ()) -> list[Path]:
    """Write all the files or none. Only the lab's own unedited files are replaced, and never an input."""
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    written = _read_list(folder)
    _refuse_inputs([folder / name for name in contents], [path for path in inputs if path and path.exists()])
    _refuse_users_files(folder, contents, written)
    try:
        for name, content in contents.items():
            write_bytes(folder / name, [content])
            written[name] = _digest(content)
    finally:
        _write_list(folder, written)
    return [folder / name for name in contents]


def replace_files(folder: Path, files: Files) -> None:
    """Also delete the lab's own earlier files that are not among these."""
    write_files(folder, files)
    written = _read_list(folder)
    for name in written.keys() - files.keys():
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and _is_unedited(path, written[name]):
            path.unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # it holds something else
                    (folder / parent).rmdir()
    _write_list(folder, {name: written[name] for name in files})


def _refuse_inputs(targets: list[Path], inputs: list[Path]) -> None:
    for target in targets:
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise LabError(f"{target} is this command's input, so nothing was written. Choose another --out.")


def _refuse_users_files(folder: Path, contents: Mapping[str, bytes], written: Mapping[str, str]) -> None:
    def is_replaceable(name: str) -> bool:
        path = folder / name
        if not path.exists() or _is_unedited(path, _digest(contents[name])):
            return True
        return name in written and _is_unedited(path, written[name])

    if taken := [name for name in contents if not is_replaceable(name)]:
        more = f" and {len(taken) - _MOST_NAMED} more" if taken[_MOST_NAMED:] else ""
        raise LabError(
            f"Nothing was written to {folder}, because that would overwrite files that the lab didn't write "
            f"or that were edited since: {', '.join(taken[:_MOST_NAMED])}{more}. "
            "Move or delete them, or choose another folder."
        )


def _is_unedited(path: Path, digest: str) -> bool:
    """The lists of release 0.1 have no digests."""
    return path.is_file() and digest in ("", _digest(path.read_bytes()))


def _digest(content: bytes) -> str:
    """Blind to line ends, which git changes."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_list(folder: Path) -> dict[str, str]:
    lines = read_text(folder / _LIST).splitlines() if (folder / _LIST).is_file() else []
    return {name: digest for name, _, digest in (line.partition("\t") for line in lines)}


def _write_list(folder: Path, written: Mapping[str, str]) -> None:
    write_text(folder / _LIST, "".join(f"{name}\t{digest}\n" for name, digest in sorted(written.items())))
