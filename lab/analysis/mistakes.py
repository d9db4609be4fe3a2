"""Where a system goes wrong, after the error analysis of Buaphet et al. (2022)."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from lab.analysis.outputs import Outputs
from lab.analysis.overlap import Share
from lab.document import Document, Mention, Span
from lab.errors import LabError, suggest
from lab.language import UNKNOWN, get_language
from lab.questions.glossary import load_glossary
from lab.scoring import TypeScores

Kind = Literal["correct", "wrong span", "wrong type", "missed", "spurious"]
NO_MENTION = ""  # in the confusion matrix; no type has this name
FREQUENCY_GROUPS = {"head": 80, "body": 95, "tail": 100}  # where each ends, in percent of training mentions
_DEPTHS = {"1": 1, "2": 2, "3": 3, "4+": math.inf}
_LENGTHS = {"1": 1, "2": 2, "3": 3, "4–5": 5, "6–9": 9, "10+": math.inf}
_ENTROPIES = {"under 0.33": 0.33, "0.33 to 0.66": 0.66, "0.66 and over": math.inf}


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    gold: Mention | None
    predicted: Mention | None


@dataclass(frozen=True)
class Mistakes:
    """Counts are summed over the pooled runs. What needs a training set or groups is empty without them."""

    kinds: dict[str, int]
    confusion: dict[str, dict[str, int]]  # gold type, then the type predicted for the same span
    by_depth: dict[str, TypeScores]
    by_length: dict[str, TypeScores]
    groups: dict[str, str]  # each type's
    by_group: dict[str, TypeScores]
    by_grain: dict[str, TypeScores]
    missed_by_entropy: dict[str, Share]


def analyse_mistakes(
    outputs: Outputs, groups: Mapping[str, Sequence[str]] | None = None, coarse: str | None = None
) -> Mistakes:
    """`groups` names lists of types, in place of head, body and tail.

    `coarse` is a glossary that gives types a `group`, and defaults to the corpus's own if that does.
    """
    pairs = outputs.pairs
    outcomes = [outcome for gold, predicted in pairs for outcome in match(gold, predicted)]
    kinds = Counter(outcome.kind for outcome in outcomes)
    types = {mention.type for pair in pairs for document in pair for mention in document.mentions or ()}
    group_of = _named_groups(groups, types) if groups else frequency_groups(outputs.train_mentions, types)
    if outputs.questions:  # a run may ask only some of train's types
        group_of = {name: group for name, group in group_of.items() if name in {*outputs.questions, *types}}
    words = cache(lambda text: len(get_language(outputs.language or UNKNOWN).words(text)))

    def length_bins(gold: Document, mentions: Collection[Mention]) -> dict[Mention, str]:
        return {mention: _bin(words(gold.quote(mention)), _LENGTHS) for mention in mentions}

    def type_groups(_: Document, mentions: Collection[Mention]) -> dict[Mention, str | None]:
        return {mention: group_of.get(mention.type) for mention in mentions}

    return Mistakes(
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        confusion=_confusion(outcomes),
        by_depth=_scores_by(pairs, _DEPTHS, _depth_bins),
        by_length=_scores_by(pairs, _LENGTHS, length_bins),
        groups=group_of,
        by_group=_scores_by(pairs, group_of.values(), type_groups),
        by_grain=_by_grain(pairs, _coarse_classes(coarse, outputs.glossary)),
        missed_by_entropy=_missed_by_entropy(outputs.runs) if outputs.train else {},
    )


def match(gold: Document, predicted: Document) -> list[Outcome]:
    """Every gold and every predicted mention, in exactly one outcome.

    After the correct ones, mentions pair up by equal spans, then by equal types and the most overlap.
    """
    expected, found = set(gold.mentions or ()), set(predicted.mentions or ())
    outcomes = [Outcome("correct", guess, guess) for guess in predicted.mentions or () if guess in expected]
    expected, found = expected - found, found - expected
    candidates = []
    for truth, guess in _overlapping(expected, found):
        if truth.spans == guess.spans:
            candidates.append((-1.0, False, truth, guess))
        elif truth.type == guess.type and (share := _shared(truth, guess)):
            candidates.append((-share, True, truth, guess))
    for _, is_other_span, truth, guess in sorted(candidates):
        if truth in expected and guess in found:
            outcomes.append(Outcome("wrong span" if is_other_span else "wrong type", truth, guess))
            expected.remove(truth)
            found.remove(guess)
    outcomes += [Outcome("missed", truth, None) for truth in sorted(expected)]
    return outcomes + [Outcome("spurious", None, guess) for guess in sorted(found)]


def frequency_groups(train_mentions: Mapping[str, int], types: Iterable[str] = ()) -> dict[str, str]:
    """Each type's group, the most frequent first. A type on a border goes to the group in which it begins."""
    groups, before, total = {}, 0, sum(train_mentions.values())
    for name in sorted({*train_mentions, *types}, key=lambda name: (-train_mentions.get(name, 0), name)):
        groups[name] = next(
            (group for group, end in FREQUENCY_GROUPS.items() if 100 * before < end * total), "tail"
        )
        before += train_mentions.get(name, 0)
    return groups if total else {}


def _named_groups(groups: Mapping[str, Sequence[str]], types: set[str]) -> dict[str, str]:
    group_of: dict[str, str] = {}
    for group, members in groups.items():
        for name in members:
            if name not in types:
                raise LabError(
                    f"The group '{group}' lists '{name}', which doesn't occur. {suggest(name, types)}"
                )
            if group_of.setdefault(name, group) != group:
                raise LabError(f"'{name}' is in both '{group_of[name]}' and '{group}'. Choose one.")
    return group_of | dict.fromkeys(sorted(types - group_of.keys()), "the rest")


def _overlapping(firsts: Iterable[Mention], seconds: Iterable[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """Each pair whose stretches overlap, found in one sweep along the text."""
    sides = [*((mention, 0) for mention in firsts), *((mention, 1) for mention in seconds)]
    unclosed: list[list[Mention]] = [[], []]
    for mention, side in sorted(sides, key=lambda pair: pair[0].start):
        unclosed[1 - side] = [other for other in unclosed[1 - side] if other.end > mention.start]
        for other in unclosed[1 - side]:
            yield (other, mention) if side else (mention, other)
        unclosed[side].append(mention)


def _shared(first: Mention, second: Mention) -> float:
    """Shared characters, as a share of the two mentions' whole stretch."""
    shared = sum(
        max(0, min(end, other_end) - max(start, other_start))
        for start, end in first.spans
        for other_start, other_end in second.spans
    )
    return shared / (max(first.end, second.end) - min(first.start, second.start))


def _confusion(outcomes: Iterable[Outcome]) -> dict[str, dict[str, int]]:
    matrix: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        gold = outcome.gold.type if outcome.gold else NO_MENTION
        found = outcome.predicted.type if outcome.predicted else NO_MENTION
        if outcome.kind == "wrong span":
            matrix[gold][NO_MENTION] += 1
            matrix[NO_MENTION][found] += 1
        else:
            matrix[gold][found] += 1
    return {row: dict(sorted(matrix[row].items())) for row in sorted(matrix)}


def _depth_bins(gold: Document, mentions: Collection[Mention]) -> dict[Mention, str]:
    """By the gold spans around each, so that a prediction is as deep as the mention that it equals."""
    around: dict[Mention, set[Span]] = {mention: set() for mention in mentions}
    for outer, inner in _overlapping(gold.mentions or (), mentions):
        is_longer = outer.end - outer.start > inner.end - inner.start
        if is_longer and outer.start <= inner.start and inner.end <= outer.end:
            around[inner].add((outer.start, outer.end))
    return {mention: _bin(1 + len(spans), _DEPTHS) for mention, spans in around.items()}


def _bin(value: float, bins: Mapping[str, float]) -> str:
    return next(name for name, most in bins.items() if value <= most)


def _scores_by(
    pairs: Iterable[tuple[Document, Document]],
    order: Iterable[str],
    groups_of: Callable[[Document, Collection[Mention]], Mapping[Mention, str | None]],
) -> dict[str, TypeScores]:
    """Micro scores within each group. `groups_of` takes the gold document, and the mentions of both sides."""
    gold_counts, predicted_counts, correct_counts = (Counter[str | None]() for _ in range(3))
    for gold, predicted in pairs:
        expected, found = set(gold.mentions or ()), set(predicted.mentions or ())
        group = groups_of(gold, expected | found)
        gold_counts.update(group[mention] for mention in expected)
        predicted_counts.update(group[mention] for mention in found)
        correct_counts.update(group[mention] for mention in expected & found)
    return {
        name: TypeScores.from_counts(gold_counts[name], predicted_counts[name], correct_counts[name])
        for name in order
        if gold_counts[name] or predicted_counts[name]
    }


def _coarse_classes(named: str | None, own: str | None) -> dict[str, str]:
    try:
        return load_glossary(source).groups() if (source := named or own) else {}
    except LabError:
        if named:
            raise
        return {}


def _by_grain(
    pairs: Sequence[tuple[Document, Document]], classes: Mapping[str, str]
) -> dict[str, TypeScores]:
    """The same predictions under ever less exact types."""
    grains: dict[str, Callable[[str], str]] = {"fine types": lambda name: name}
    if classes:
        grains["coarse types"] = lambda name: classes.get(name, name)
    grains["spans alone"] = lambda name: ""
    scores = {}
    for grain, blur in grains.items():
        sides = [
            {(at, m.spans, blur(m.type)) for at, pair in enumerate(pairs) for m in pair[side].mentions or ()}
            for side in (0, 1)
        ]
        scores[grain] = TypeScores.from_counts(len(sides[0]), len(sides[1]), len(sides[0] & sides[1]))
    return scores


def _missed_by_entropy(runs: Iterable[Outputs]) -> dict[str, Share]:
    """Gold mentions that weren't found exactly, by how evenly their text is spread over types in train."""
    missed: dict[str, list[bool]] = {name: [] for name in ("one type", *_ENTROPIES, "not in train")}
    for run in runs:
        types_of: dict[str, Counter[str]] = defaultdict(Counter)
        for document in run.train or ():
            for mention in document.mentions or ():
                types_of[document.quote(mention)][mention.type] += 1
        for gold, predicted in run.pairs:
            found = set(predicted.mentions or ())
            for mention in gold.mentions or ():
                missed[_ambiguity(types_of.get(gold.quote(mention)))].append(mention not in found)
    return {name: Share.of(outcomes) for name, outcomes in missed.items()}


def _ambiguity(types: Counter[str] | None) -> str:
    if not types or len(types) == 1:
        return "one type" if types else "not in train"
    shares = [count / types.total() for count in types.values()]
    return _bin(-sum(share * math.log(share, len(types)) for share in shares), _ENTROPIES)
