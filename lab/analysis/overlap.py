"""How much of a split's mentions the questions give away, and whether that helps to find them."""

import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from io import StringIO
from itertools import compress, dropwhile
from pathlib import Path

import numpy as np

from lab.analysis.outputs import Outputs
from lab.config import validate
from lab.corpus import Corpus
from lab.document import Document
from lab.errors import LabError, suggest
from lab.files import read_text
from lab.language import get_language
from lab.language.generic import normalised
from lab.questions import QuestionSettings, explain_questions

SIZES = (2, 5, 10)  # the N of Rozhkov and Loukachevitch's Table 3
WITH_TERM, WITHOUT_TERM = "with a term", "without a term"
Terms = Mapping[str, Sequence[str]]  # lemmas by type


@dataclass(frozen=True)
class Share:
    part: int
    whole: int
    percent: float | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "percent", 100 * self.part / self.whole if self.whole else None)

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        counts = Counter(outcomes)
        return cls(counts[True], counts.total())


@dataclass(frozen=True)
class Overlap:
    terms: tuple[str, ...]
    tokens: Share  # the paper's measure: of the tokens in the type's continuous mentions, the terms
    mentions: Share  # of the type's mentions, those that contain a term


def content_lemmas(text: str, language: str) -> tuple[str, ...]:
    """Each once, in order, without stop words and punctuation."""
    tools = get_language(language)
    return tuple(dict.fromkeys(map(tools.lemma, tools.content_words(text))))


def question_terms(questions: Mapping[str, str], language: str) -> dict[str, tuple[str, ...]]:
    """The terms of any questions. The type's name and the template's own words count too."""
    return {tag: content_lemmas(question, language) for tag, question in questions.items()}


def listed_terms(
    corpus: Corpus, settings: QuestionSettings, types: Iterable[str] | None = None
) -> dict[str, tuple[str, ...]]:
    """The lemmas of what a wording lists from train, or of its whole question where it lists nothing."""
    language, terms = known_language(corpus.language), {}
    for tag, question in explain_questions(corpus, settings, types).items():
        # A lemma must not be lemmatised again, so this goes back to a form that the corpus has.
        texts = [term.forms[0][0] for term in question.terms] or [question.text]
        terms[tag] = tuple(dict.fromkeys(lemma for text in texts for lemma in content_lemmas(text, language)))
    return terms


def known_language(language: str | None) -> str:
    if language is None:
        raise LabError("Lemmas need the corpus's language. Give a code such as ru or en.")
    return language


def read_terms(path: Path, types: Collection[str]) -> dict[str, list[str]]:
    """A CSV file whose rows hold one of `types` and its ranked lemmas. Rows above the first are headers."""
    text = read_text(path)

    def rows(delimiter: str) -> list[list[str]]:
        cells = (
            [cell.strip() for cell in row]
            for row in csv.reader(StringIO(text, newline=""), delimiter=delimiter)
        )
        return list(dropwhile(lambda row: len(row) < 2 or row[0] not in types, filter(any, cells)))

    terms: dict[str, list[str]] = {}
    try:
        found = max(map(rows, ",;\t"), key=len)
    except csv.Error as error:
        raise LabError(f"{path} is not a CSV file: {error}.") from error
    for tag, *cells in found:
        if tag not in types:
            raise LabError(f"{path} has a row for '{tag}', which is not a type. {suggest(tag, types)}")
        lemmas = normalised("".join(cells[:1])).lower().replace(",", " ").split()
        if terms.setdefault(tag, lemmas) != lemmas:
            raise LabError(f"{path} has two rows for '{tag}'. Keep one.")
    if not any(terms.values()):
        raise LabError(f"{path} needs rows of a type and its lemmas, such as: {min(types)},london paris rome")
    return terms


def overlap_by_size(
    corpus: Corpus,
    split: str,
    sizes: Sequence[int] = SIZES,
    template: str | QuestionSettings = "components",
    ranked: Terms | None = None,
    stop_words: Collection[str] | None = None,
    types: Collection[str] | None = None,
) -> dict[int, dict[str, Overlap]]:
    """The paper's Table 3, for a wording's terms or for the first N of given `ranked` ones."""
    if min(sizes) < 1:
        raise LabError(f"N must be 1 or more, not {min(sizes)}.")
    if isinstance(template, str):
        template = validate(QuestionSettings, {"template": template}, "The wording")
    by_size = {}
    for n in sorted(set(sizes)):
        terms: Terms
        if ranked:
            terms = {tag: lemmas[:n] for tag, lemmas in ranked.items()}
        else:
            terms = listed_terms(corpus, template.model_copy(update={"n": n}), types)
        by_size[n] = overlap(corpus.split(split), terms, known_language(corpus.language), stop_words)
    return by_size


def overlap(
    documents: Iterable[Document], terms: Terms, language: str, stop_words: Collection[str] | None = None
) -> dict[str, Overlap]:
    """Given `stop_words` replace the language's own, and match as written, as the paper's did."""
    is_stop_word = get_language(language).is_stop_word if stop_words is None else stop_words.__contains__
    tokens: dict[str, list[bool]] = defaultdict(list)
    mentions: dict[str, list[bool]] = defaultdict(list)
    for document in documents:
        if document.mentions is None:
            continue
        for mention in document.mentions:
            words = _words(document.quote(mention), language)
            hits = [lemma in terms.get(mention.type, ()) for word, lemma in words if not is_stop_word(word)]
            mentions[mention.type].append(any(hits))
            tokens[mention.type] += [] if mention.fragments else hits
    if not mentions:
        raise LabError("The split has no labelled mentions to look for the terms in.")
    return {
        tag: Overlap(tuple(terms[tag]), Share.of(tokens[tag]), Share.of(mentions[tag]))
        for tag in sorted(terms)
    }


def recall_by_familiarity(outputs: Outputs, terms: Terms | None = None) -> dict[str, Share]:
    """Recall on mentions with and without a term of their type, and on those seen and unseen in train.

    The terms default to those of the run's questions. Seen means the same lemmas with the same type.
    The groups that `outputs` can't support are left out.
    """
    found: dict[str, list[bool]] = defaultdict(list)
    for run in outputs.runs:
        language = known_language(run.language)
        own_terms = question_terms(run.questions, language) if terms is None else terms
        quotes, is_found = [], []
        for gold, predicted in run.pairs:
            predictions = set(predicted.mentions or ())
            quotes += [(mention.type, gold.quote(mention)) for mention in gold.mentions or ()]
            is_found += [mention in predictions for mention in gold.mentions or ()]
        for name, members in familiarity_groups(quotes, own_terms, run.train, language).items():
            found[name] += compress(is_found, members)
    return {name: Share.of(outcomes) for name, outcomes in found.items()}


def familiarity_groups(
    mentions: Sequence[tuple[str, str]], terms: Terms, train: Iterable[Document] | None, language: str
) -> dict[str, np.ndarray]:
    """Which of these mentions, each a type and a text, belong to each group that can be formed."""
    lemmas = [(tag, _lemmas(text, language)) for tag, text in mentions]
    groups: dict[str, np.ndarray] = {}
    if any(terms.values()):
        term_sets = {tag: set(its_terms) for tag, its_terms in terms.items()}
        has_term = np.array(
            [not term_sets.get(tag, set()).isdisjoint(words) for tag, words in lemmas], dtype=bool
        )
        groups |= {WITH_TERM: has_term, WITHOUT_TERM: ~has_term}
    if train:
        types = {tag for tag, _ in mentions}
        in_train = {
            (mention.type, _lemmas(document.quote(mention), language))
            for document in train
            for mention in document.mentions or ()
            if mention.type in types
        }
        is_seen = np.array([mention in in_train for mention in lemmas], dtype=bool)
        # Frequent terms come from frequent mentions, so only the unseen set the two causes apart.
        unseen = {f"{name}, unseen": members & ~is_seen for name, members in groups.items()}
        groups |= {"seen": is_seen, "unseen": ~is_seen, **unseen}
    return groups


def _lemmas(text: str, language: str) -> tuple[str, ...]:
    return tuple(lemma for _, lemma in _words(text, language))


@lru_cache(maxsize=100_000)
def _words(text: str, language: str) -> tuple[tuple[str, str], ...]:
    """Each as written and as a lemma."""
    tools = get_language(language)
    return tuple((text[start:end], tools.lemma(text[start:end])) for start, end in tools.words(text))
