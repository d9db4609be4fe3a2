"""A wording as a list of phrases, and the edits that a search makes to one."""

from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple

from lab.questions.templates import fill_slots, shipped_templates

Part = Literal["name", "clause", "term", "sentence"]
Edit = Literal["add", "replace", "remove", "move"]

_MOST_PHRASES = 12


class Phrase(NamedTuple):
    """A text in its part: "NAME, NAME is CLAUSE, CLAUSE. For example: TERM, TERM. SENTENCE"."""

    part: Part
    text: str


Draft = tuple[Phrase, ...]


def render(draft: Draft, language: str) -> str:
    """In the shipped templates' words, since those are what a trunk was trained on."""

    def joined(part: Part, separator: str = ", ") -> str:
        return separator.join(phrase.text for phrase in draft if phrase.part == part)

    name, clauses, terms = joined("name"), joined("clause"), joined("term")
    if not name:
        opening = ", ".join(filter(None, (clauses, terms)))
    else:
        template = "_".join(slot for slot, text in (("definition", clauses), ("examples", terms)) if text)
        slots = {"name": name, "definition": clauses, "examples": terms}
        opening = fill_slots(shipped_templates(language)[template or "keyword"], slots)
    sentences = joined("sentence", " ")
    stop = "." if opening and sentences and not opening.endswith(".") else ""
    return f"{opening}{stop} {sentences}".strip()


def edited(draft: Draft, edit: Edit, offered: Sequence[Phrase], generator: Random) -> Draft:
    """The draft after one such edit, which may bring in an offered phrase. It is unchanged if none fits."""
    phrases = list(draft)
    used = {phrase.text.casefold() for phrase in draft}
    unused = [phrase for phrase in offered if phrase.text.casefold() not in used]
    if edit == "remove" and len(phrases) > 1:
        phrases.pop(generator.randrange(len(phrases)))
    elif edit == "move":
        moved = phrases.pop(generator.randrange(len(phrases)))
        phrases.insert(generator.randint(0, len(phrases)), moved)
    elif edit == "add" and unused and len(phrases) < _MOST_PHRASES:
        phrases.insert(generator.randint(0, len(phrases)), generator.choice(unused))
    elif edit == "replace" and unused:
        new = generator.choice(unused)
        alike = [place for place, phrase in enumerate(phrases) if phrase.part == new.part]
        phrases[generator.choice(alike or range(len(phrases)))] = new
    return tuple(phrases)
