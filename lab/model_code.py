"""Telling released model code from edited code, which enters a run's id by its content.

`python -m lab.model_code` declares the code as it now is to be the released one.
"""

import ast
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from functools import cache
from hashlib import sha256
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

RELEASED_FILE = Path(__file__).parent / "models" / "released.json"
_OWN_PACKAGES = "models", "neural"
_BOOKKEEPING = "__doc__", "__annotations__", "__orig_bases__", "__firstlineno__"


class _Module(NamedTuple):
    digest: str
    imports: frozenset[str]  # with names that may turn out not to be modules


def identify_code(source: Any, modules: Iterable[str]) -> dict[str, Any]:
    """The digests of a class's or function's modules and of all that they compute with, unless released."""
    digests, released = digests_of(frozenset(modules)), _released()
    edited: dict[str, Any] = {
        name: digest for name, digest in digests.items() if _is_own(name) and digest != released.get(name)
    }
    # A plugin's name doesn't change what it computes.
    if plugins := sorted(digest for name, digest in digests.items() if not _is_own(name)):
        edited["plugins"] = plugins
    if not isinstance(source, str) and not getattr(sys.modules.get(source.__module__), "__file__", None):
        edited["live"] = live_digest(source)
    return edited


@cache
def digests_of(modules: frozenset[str]) -> dict[str, str]:
    """Follows imports into lab.models, lab.neural, these modules' packages and the user's loose files."""
    packages = {name.partition(".")[0] for name in modules}
    digests, waiting = {}, list(modules)
    while waiting:
        if (name := waiting.pop()) not in digests and (module := _read(name)):
            digests[name] = module.digest
            imports = filter(_is_own, module.imports) if _is_own(name) else module.imports
            waiting += [imported for imported in imports if _is_followed(imported, packages)]
    return digests


def live_digest(source: Any) -> str:
    """Of a class or function that has no file, as in a notebook, and of what it names in its module."""
    namespace = getattr(sys.modules.get(source.__module__), "__dict__", {})
    parts: list[Any] = []
    seen, waiting = set(), list[Any]([source])
    while waiting:
        item = waiting.pop()
        item = getattr(item, "fget", None) or getattr(item, "__func__", item)
        if isinstance(item, CodeType):
            parts.append((item.co_code, item.co_names))
            waiting += [*item.co_consts, *(namespace[name] for name in item.co_names if name in namespace)]
        elif isinstance(item, str | int | float | tuple | list | dict):
            parts.append(item)
        elif getattr(item, "__module__", None) == source.__module__ and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, type):
                members = vars(item).items()
                waiting += [
                    *item.__bases__,
                    *(member for name, member in members if name not in _BOOKKEEPING),
                ]
            elif hasattr(item, "__code__"):
                waiting += [item.__code__, item.__defaults__]
        elif is_dataclass(item) and not isinstance(item, type):
            parts.append(item)
    return _digest(repr(parts))


def _is_own(name: str) -> bool:
    return name.partition(".")[0] == "lab"


def _is_followed(name: str, packages: set[str]) -> bool:
    package, *inner = name.split(".")
    if package == "lab":
        return bool(inner) and inner[0] in _OWN_PACKAGES
    if package in packages:
        return True
    if not (file := _file_of(package)) or file.is_relative_to(sysconfig.get_path("stdlib")):
        return False
    return {"site-packages", "dist-packages"}.isdisjoint(file.parts) and not _is_installed(file)


@cache
def _is_installed(file: Path) -> bool:
    """Whether pip put a package's or a module's file there, as `--target` does in a folder of any name."""
    root = file.parents[1] if file.name == "__init__.py" else file.parent
    entry = f"\n{file.relative_to(root).as_posix()},".encode()
    return any(entry in b"\n" + record.read_bytes() for record in root.glob("*.dist-info/RECORD"))


@cache
def _file_of(name: str) -> Path | None:
    """Found without importing the module."""
    package, *inner = name.split(".")
    loaded = sys.modules.get(package)
    origin = getattr(loaded, "__file__", None) if loaded else getattr(find_spec(package), "origin", None)
    if not origin:
        return None
    place = Path(origin).parent.joinpath(*inner)
    files = (place.with_name(f"{place.name}.py"), place / "__init__.py") if inner else (Path(origin),)
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


@cache  # a process keeps running the code that it has loaded
def _read(name: str) -> _Module | None:
    if not (file := _file_of(name)):
        return None
    tree = ast.parse(file.read_bytes())
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    return _Module(_digest(repr(_outline(tree))), frozenset(_imports(tree, package)))


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _outline(node: Any) -> Any:
    """The syntax, less comments, docstrings, and the empty parts in which Python's versions differ."""
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return [_outline(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        fields = sorted(ast.iter_fields(node))
        return type(node).__name__, [(key, _outline(part)) for key, part in fields if part not in (None, [])]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


@cache
def _released() -> dict[str, str]:
    return dict(json.loads(RELEASED_FILE.read_bytes()))


def own_digests() -> dict[str, str]:
    """Of every module in lab.models and lab.neural."""
    root = Path(__file__).parent
    files = (file.relative_to(root.parent) for name in _OWN_PACKAGES for file in (root / name).rglob("*.py"))
    names = (".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files)
    return dict(sorted(digests_of(frozenset(names)).items()))


if __name__ == "__main__":
    RELEASED_FILE.write_text(json.dumps(own_digests(), indent=2) + "\n", encoding="utf-8")
