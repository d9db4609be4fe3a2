"""Putting a Russian phrase into the form that another one has in its sentence."""

from collections.abc import Sequence

from pymorphy3.analyzer import Parse

from lab.language.phrase import Edits, Phrase
from lab.language.russian_phrases import Form, ParsedPhrase, Word, form_of, read
from lab.language.russian_words import plain

_VOWELS = "аиоуэы"  # those that turn "о" into "об"
_LONG_PREPOSITIONS = ("во", "со", "ко", "обо")


def fit(donor: Phrase, place: Phrase) -> Edits | None:
    """The words of the donor to change, or None if it can't be made right in that place."""
    given, wanted = read(donor), read(place)
    if not _sounds_right(wanted.previous, plain(donor.text), plain(place.text)):
        return None
    if given.head and wanted.forms:
        # Where the place's form is in doubt, the donor must be right in each that it may be.
        first, *others = (_inflected(given, wanted, form) for form in wanted.forms)
        return first if all(other == first for other in others) else None
    if given.shape == ("foreign",) and wanted.forms and not wanted.is_agreed_with:
        return {}
    return {} if given.shape and given.shape == wanted.shape else None


def _sounds_right(previous: str, new: str, old: str) -> bool:
    if previous in ("о", "об"):
        return (new[0] in _VOWELS) == (previous == "об")
    return previous not in _LONG_PREPOSITIONS or new[:2] == old[:2]


def _inflected(donor: ParsedPhrase, place: ParsedPhrase, form: Form) -> Edits | None:
    assert donor.head is not None
    # Mentions of one type are mostly alike in animacy, which tells the illness "рак" from the animal.
    head = max(donor.head.parses, key=lambda parse: place.animacies == {parse.tag.animacy})
    own, number = form_of(head), form.number
    # Many things have no natural plural, as in "от раков", so they take one only if they must.
    is_free = not place.is_agreed_with and not place.needs_plural
    if is_free and (place.is_counted or (own.number == "sing" and head.tag.animacy == "inan")):
        number = own.number
    if number != own.number and (donor.head.text.istitle() or {"Sgtm", "Pltm"} & head.tag.grammemes):
        return None
    if place.is_agreed_with and number == "sing" and own.gender != form.gender:
        return None
    wanted = {form.case, number}
    agreeing = wanted | ({own.gender} if number == "sing" and own.gender else set())
    if form.case == "accs" and (number == "plur" or own.gender == "masc"):
        agreeing.add(head.tag.animacy)
    changes = [
        (donor.head, [head], wanted),
        *((word, word.parses, agreeing) for word in donor.modifiers),
        *((word, word.parses, wanted) for word in donor.names),
    ]
    edits = {}
    for word, parses, grammemes in changes:
        if (text := _word_in(word, parses, grammemes)) is None:
            return None
        if text != word.text:
            edits[word.span] = text
    return edits


def _word_in(word: Word, parses: Sequence[Parse], grammemes: set[str]) -> str | None:
    if word.text.isupper() or "Fixd" in parses[0].tag:
        return word.text
    inflected = next(filter(None, (parse.inflect(grammemes - {None}) for parse in parses)), None)
    if inflected is None:
        return None
    # The stem keeps its capitals, and ё is written only where the author wrote it.
    old, new = word.text.lower().replace("ё", "е"), inflected.word.replace("ё", "е")
    stem = next((at for at, letter in enumerate(old) if new[at : at + 1] != letter), len(old))
    text = word.text[:stem] + (inflected.word if "ё" in word.text else new)[stem:]
    return text if stem or word.text.islower() else text.capitalize()
