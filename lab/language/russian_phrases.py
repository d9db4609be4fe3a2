"""The head of a Russian phrase, and the form that its sentence gives it."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from pymorphy3.analyzer import Parse

from lab.document import Span
from lab.language.phrase import Phrase
from lab.language.russian_words import parses, plain

_TOKEN = re.compile(r"[\w\u0301\xad]+(?:-\w+)*|\S")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_OPENING, _CLOSING = tuple('«"“„'), tuple('»"”“')
_ADJECTIVES = ("ADJF", "PRTF")
_NAMES = {"Name", "Surn", "Patr"}
_MAIN_CASES = {"gen2": "gent", "acc2": "accs", "loc2": "loct", "voct": "nomn"}
_PREPOSITIONS = {
    "gent": "без вместо вокруг для до из из-за из-под кроме между около от после против ради с со среди у",
    "datv": "благодаря вопреки к ко по согласно",
    "accs": "в во за на несмотря под про через",
    "ablt": "за между над перед под с со",
    "loct": "в во на о об обо при",
}
_BEFORE_PLURALS = ("из", "между", "среди")
_RARE_PARSE = 0.1  # of the likeliest one's score


class Form(NamedTuple):
    case: str
    number: str
    gender: str | None


@dataclass(frozen=True)
class Word:
    span: Span
    text: str
    parses: tuple[Parse, ...]

    @property
    def part(self) -> str | None:
        """The likeliest part of speech."""
        return self.parses[0].tag.POS if self.parses else None

    @property
    def is_number(self) -> bool:
        return self.text.isdigit() or self.part == "NUMR"

    def only(self, test: Callable[[Parse], object]) -> "Word":
        return replace(self, parses=tuple(filter(test, self.parses)))

    def preferring(self, test: Callable[[Parse], object]) -> "Word":
        return narrowed if (narrowed := self.only(test)).parses else self


@dataclass(frozen=True)
class ParsedPhrase:
    """One with no head is never inflected, and swaps only with another of the same `shape`, if it has one."""

    previous: str
    shape: Hashable = None
    head: Word | None = None
    modifiers: tuple[Word, ...] = ()
    names: tuple[Word, ...] = ()  # the rest of a person's name, which declines with the head
    forms: tuple[Form, ...] = ()  # those that it may have in its sentence
    animacies: frozenset[str] = frozenset()
    is_counted: bool = False
    is_agreed_with: bool = False  # by a word outside it, in gender or number
    needs_plural: bool = False


def form_of(parse: Parse) -> Form:
    tag = parse.tag
    # pymorphy3's own strings refuse to be compared with those of another category.
    case, number, gender = (each and str(each) for each in (tag.case, tag.number, tag.gender))
    return Form(_MAIN_CASES.get(case, case), number, gender)


@lru_cache(maxsize=20_000)
def read(phrase: Phrase) -> ParsedPhrase:
    words, before = _words(phrase.text), _words(phrase.before, last=6)
    is_title = phrase.before.endswith(_OPENING) and phrase.after.startswith(_CLOSING)
    if is_title and not phrase.text[0].islower():
        return _title(words, before[:-1])
    previous = plain(before[-1].text) if before else ""
    if not _CYRILLIC.search(phrase.text) and any(map(str.isalpha, phrase.text)):
        return ParsedPhrase(previous, ("foreign",))
    is_counted = words[0].is_number
    if not (found := _head(words[is_counted:])):
        return ParsedPhrase(previous, (_tags(words[0]), _governed(before)))
    modifiers, head, rest = found
    if len(head.text) == 1:  # an initial shows no case
        return ParsedPhrase(previous)
    outside = [*takewhile(lambda word: _may_modify(word, head), reversed(before))]
    for word in outside:
        head = _agreeing(head, word)
    head = _in_context(head, before[: len(before) - len(outside)])
    forms = tuple(dict.fromkeys(map(form_of, head.parses)))
    is_agreed_with = (
        bool(outside) or any(form.case == "nomn" for form in forms) or _is_continued(phrase, head)
    )
    reading = ParsedPhrase(
        previous,
        forms=forms,
        animacies=frozenset(parse.tag.animacy for parse in head.parses),
        is_agreed_with=is_agreed_with,
        needs_plural=previous in _BEFORE_PLURALS or bool(before and before[-1].is_number),
    )
    if is_counted:
        # A number puts its noun in the genitive, whatever the case of the whole. The other cases show.
        shown = forms if all(form.case in ("datv", "ablt", "loct") for form in forms) else ()
        shape = (_tags(words[0]), _tags(head), _governed(before))
        return replace(reading, shape=shape, forms=shown, is_counted=True)
    names = tuple(_as_name(word, head) for word in rest) if _opens_name(head, rest) else ()
    # Half of a name can't be declined, and "сборной России" only looks like an adjective and its noun.
    has_two_heads = "Geox" in head.parses[0].tag and any(
        parse.tag.POS == "NOUN" for word in modifiers for parse in word.parses
    )
    if has_two_heads or not all(name.parses for name in names):
        return reading
    return replace(
        reading,
        head=head,
        modifiers=tuple(word.only(lambda parse: parse.tag.POS in _ADJECTIVES) for word in modifiers),
        names=names,
    )


def _words(text: str, last: int = 0) -> list[Word]:
    words = []
    for token in list(_TOKEN.finditer(text))[-last:]:
        # Only the end of "премьер-министр" or "10-летний" declines. "из-за" is one word.
        is_whole = plain(token[0]).startswith("из-") or token[0] == "-"
        part = token[0] if is_whole else token[0].rpartition("-")[2]
        words.append(Word((token.end() - len(part), token.end()), part, tuple(parses(part))))
    return words


def _title(words: list[Word], before: list[Word]) -> ParsedPhrase:
    """A title stays as it is, so one that is itself declined, as in "в «Друзьях»", swaps with none."""
    found = _head(words)
    is_declined = bool(_governed(before)) or (
        found is not None and all(form_of(parse).case != "nomn" for parse in found[1].parses)
    )
    return ParsedPhrase("", None if is_declined else ("title",))


def _head(words: Sequence[Word]) -> tuple[list[Word], Word, Sequence[Word]] | None:
    """The adjectives, the noun that they agree with, and the rest, if the words open with a noun phrase."""
    modifiers: list[Word] = []
    for at, word in enumerate(words):
        rest = words[at + 1 :]
        if word.part == "NOUN" and not (rest and _is_adjective_for(word, rest[0])):
            head = word.only(lambda parse: parse.tag.POS == "NOUN" and parse.tag.case and parse.tag.number)
            head = head.only(lambda parse: all(_agrees(modifier, parse) for modifier in modifiers))
            return (modifiers, head, rest) if head.parses else None
        if word.part in (*_ADJECTIVES, "NOUN"):
            modifiers.append(word)
        elif word.part != "ADVB" and not (modifiers and word.text == "и"):
            break
    return None


def _agrees(adjective: Word, noun: Parse) -> bool:
    case, number, gender = form_of(noun)
    forms = (form_of(parse) for parse in adjective.parses if parse.tag.POS in _ADJECTIVES)
    return any(f[:2] == (case, number) and (None in (f.gender, gender) or f.gender == gender) for f in forms)


def _agreeing(head: Word, adjective: Word) -> Word:
    return head.preferring(lambda parse: _agrees(adjective, parse))


def _is_adjective_for(word: Word, noun: Word) -> bool:
    return any(parse.tag.POS == "NOUN" and _agrees(word, parse) for parse in noun.parses)


def _may_modify(word: Word, head: Word) -> bool:
    """Not "его" or "её", which stand before any form, nor "который", which agrees with an earlier noun."""
    is_free = any("Fixd" in parse.tag or parse.normal_form == "который" for parse in word.parses)
    return word.part in _ADJECTIVES and not is_free and _is_adjective_for(word, head)


def _governed(before: Sequence[Word]) -> frozenset[str]:
    """The cases that may follow, if the words end in a preposition."""
    texts = [plain(word.text) for word in before]
    last = [text for text in texts if text not in ("его", "её", "ее", "их")][-1:]
    return frozenset(case for case, words in _PREPOSITIONS.items() if last and last[0] in words.split())


def _in_context(head: Word, before: Sequence[Word]) -> Word:
    """The head with only the parses that the words before it allow."""

    def in_cases(word: Word, cases: Iterable[str]) -> Word:
        return word.preferring(lambda parse: form_of(parse).case in cases)

    if cases := _governed(before):
        head = in_cases(head, cases)
    else:
        head = in_cases(head, ("nomn", "gent", "datv", "accs", "ablt"))
        if not before:
            head = in_cases(head, ["nomn"])
        elif before[-1].part in ("VERB", "INFN", "GRND"):
            head = in_cases(head, ["nomn", "accs"] if "tran" in before[-1].parses[0].tag else ["nomn"])
            head = in_cases(head, ["accs"]) if before[-1].part != "VERB" else head
        elif before[-1].part == "NOUN" and not head.text.istitle():
            head = in_cases(head, ["gent"])
    # Nominative and accusative are too often alike for their scores to tell them apart.
    best = head.parses[0]
    return head.only(
        lambda parse: (
            parse.score >= _RARE_PARSE * best.score
            or (parse.normal_form == best.normal_form and form_of(parse).number == form_of(best).number)
        )
    )


def _is_continued(phrase: Phrase, head: Word) -> bool:
    """Whether a clause such as ", которая" or ", вызванная" follows and agrees with it."""
    comma, word = [*_words(phrase.after[:40]), None, None][:2]
    if comma is None or word is None or comma.text != "," or word.part not in _ADJECTIVES:
        return False
    return word.parses[0].normal_form == "который" or _is_adjective_for(word, head)


def _is_name(parse: Parse) -> bool:
    return bool(_NAMES & parse.tag.grammemes)


def _opens_name(head: Word, rest: Sequence[Word]) -> bool:
    is_unknown = head.text.istitle() and not head.parses[0].is_known
    return bool(rest) and rest[0].text.istitle() and (is_unknown or _is_name(head.parses[0]))


def _as_name(word: Word, head: Word) -> Word:
    """With only the parses that agree with the head."""
    form = form_of(head.parses[0])
    return word.only(lambda parse: word.text.istitle() and form_of(parse) == form).preferring(_is_name)


def _tags(word: Word) -> frozenset[tuple[object, ...]]:
    tags = (parse.tag for parse in word.parses)
    return frozenset(
        tuple(map(str, (t.POS, t.case, t.number, t.gender, t.tense, t.transitivity))) for t in tags
    )
