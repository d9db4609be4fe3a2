"""What a slot is given and what it gives, and the filling of a template."""

from dataclasses import dataclass

from lab.errors import LabError
from lab.language import Language, get_language
from lab.questions.glossary import Entry
from lab.questions.settings import Wording
from lab.questions.sources import Sources
from lab.questions.templates import SLOTS, check_slots, fill_slots, slots_in
from lab.questions.terms import Term, count_examples

_LONGEST_ABBREVIATION = 3


@dataclass(frozen=True)
class Question:
    """A question or a slot's part of one, and the training terms that it lists."""

    text: str
    terms: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Subject:
    """The type that is asked about, and all that a slot may know of it."""

    tag: str
    sources: Sources
    wording: Wording

    @property
    def name(self) -> str:
        return self.name_of(self.tag)

    @property
    def entry(self) -> Entry:
        """The type's row of the glossary."""
        return self.sources.entry(self.tag)

    @property
    def mentions(self) -> dict[str, int]:
        """The type's training mentions as they are written, and how often each occurs."""
        counts = count_examples(self.sources.training).get(self.tag, {})
        return {example: counts[example].total() for example in sorted(counts)}

    @property
    def language(self) -> Language:
        return get_language(self.sources.training.language)

    def name_of(self, tag: str) -> str:
        return tag if self.wording.label == "tag" else self.sources.entry(tag).name or _readable(tag)


def ask(subject: Subject) -> Question:
    """Fill the template."""
    pattern = subject.wording.pattern(subject.sources.training.language)
    check_slots(pattern, LabError)
    parts = {slot: _fill(slot, subject) for slot in slots_in(pattern)}
    text = fill_slots(pattern, {slot: part.text for slot, part in parts.items()})
    return Question(text.strip(), tuple(term for part in parts.values() for term in part.terms))


def _fill(slot: str, subject: Subject) -> Question:
    try:
        part = SLOTS[slot].fill(subject)
    except LabError:
        raise
    except Exception as error:  # a user's slot may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise LabError(f"The slot {{{slot}}} failed on '{subject.tag}' with {cause}") from error
    if not isinstance(part, str | Question):
        raise LabError(f"The slot {{{slot}}} must give text, and gave {part!r} for '{subject.tag}'.")
    return Question(part) if isinstance(part, str) else part


def _readable(tag: str) -> str:
    """WORK_OF_ART becomes "Work of art", while DNA and mRNA keep their case."""
    words = tag.replace("_", " ").strip() or tag
    return words.capitalize() if words.isupper() and len(words) > _LONGEST_ABBREVIATION else words
