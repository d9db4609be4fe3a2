"""Templates: the shipped wordings, the syntax of slots, and the registry of what fills them."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from lab.config import read_yaml
from lab.errors import LabError, suggest
from lab.files import RESOURCES
from lab.registry import Registry

if TYPE_CHECKING:
    from lab.questions.subject import Question, Subject

Fill = TypeVar("Fill", bound="Callable[[Subject], str | Question]")

FALLBACK_LANGUAGE = "en"
_SLOT = re.compile(r"\{([^{}]*)\}")


class Slot(NamedTuple):
    fill: "Callable[[Subject], str | Question]"
    lists_terms: bool


SLOTS: Registry[Slot] = Registry("slot")


def register_slot(name: str, *, lists_terms: bool = False) -> Callable[[Fill], Fill]:
    """Let templates say `{name}`. The function takes a `Subject`, and gives the text for that type.

    One that lists training terms says so, and gives a `Question` that holds them.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[^{}\s]+", name):
        raise LabError('A slot needs a name with no braces or spaces, as in @register_slot("shout").')

    def register(fill: Fill) -> Fill:
        SLOTS.add(name, Slot(fill, lists_terms), fill.__module__)
        return fill

    return register


@cache
def shipped_templates(language: str = FALLBACK_LANGUAGE) -> Mapping[str, str]:
    """The wordings by name. Every language has the same names, and English serves those with no file."""
    files = {path.stem: path for path in (RESOURCES / "templates").glob("*.yaml")}
    return read_yaml(files.get(language, files[FALLBACK_LANGUAGE]))


def slots_in(pattern: str) -> list[str]:
    return list(dict.fromkeys(_SLOT.findall(pattern)))


def fill_slots(pattern: str, values: Mapping[str, str]) -> str:
    """Substitute in one pass, so that braces in a value stay text."""
    return _SLOT.sub(lambda slot: values[slot[1]], pattern)


def check_syntax(template: str) -> None:
    """Raise ValueError unless this is a shipped name or text with slots."""
    if template in shipped_templates():
        return
    if re.search("[{}]", _SLOT.sub("", template)):
        raise ValueError(f"'{template}' has an unpaired brace. Write a slot as {{name}}.")
    if not slots_in(template):
        raise ValueError(
            f"'{template}' is not a template's name. {suggest(template, shipped_templates())} "
            "Your own text needs a slot such as {name}, or it would ask every type the same thing."
        )


def check_slots(template: str, error: type[Exception]) -> None:
    for slot in slots_in(template):
        if slot not in SLOTS:
            raise error(
                f"unknown slot {{{slot}}}. {suggest(slot, SLOTS)} "
                "A slot of your own is loaded with: lab --plugin FILE.py"
            )
