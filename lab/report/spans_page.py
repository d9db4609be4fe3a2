"""The mistake browser: a page on which several runs' spans stand under the same gold sentence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from lab.analysis.mistakes import Kind, match
from lab.analysis.outputs import Outputs
from lab.corpus.sentences import in_sentences
from lab.document import Document, Mention
from lab.report.script_data import script_data
from lab.report.templates import render
from lab.report.words import one_line

_KINDS = get_args(Kind)
_NONE = -1  # in an outcome that has no gold, or no prediction


@dataclass
class _Sentence:
    """As the page's script reads it."""

    document: str
    text: str
    mentions: list[list[Any]]  # of the gold and all the runs: a type, and then spans
    # By run: a kind, a gold and a predicted mention, as places. A run that lacks the document is absent.
    outcomes: dict[int, list[list[int]]] = field(default_factory=dict)


def spans_page(systems: Mapping[str, Outputs]) -> str:
    """Of every seed of each of these systems, by name. The page counts what `analyse_mistakes` does."""
    runs = [(number, run) for number, system in enumerate(systems.values()) for run in system.runs]
    data = {
        "kinds": _KINDS,
        "systems": list(systems),
        "runs": [{"system": number, "seed": run.seed, "types": list(run.questions)} for number, run in runs],
        "sentences": [vars(sentence) for sentence in _sentences([run for _, run in runs])],
    }
    title, split = one_line(next(iter(systems))), runs[0][1].split
    return render("spans.html", title=title, split=split, data=script_data(data))


def _sentences(runs: Sequence[Outputs]) -> Iterator[_Sentence]:
    """Those that a mention of any run joins stay together."""
    by_document: dict[tuple[str, str], dict[int, tuple[Document, Document]]] = defaultdict(dict)
    for number, run in enumerate(runs):
        for gold, predicted in run.pairs:
            by_document[gold.id, gold.text][number] = gold, predicted
    for pairs in by_document.values():
        sides = [side for pair in pairs.values() for side in pair]
        whole = replace(
            sides[0], mentions=tuple(mention for side in sides for mention in side.mentions or ())
        )
        in_order = iter(whole.mentions or ())
        places: dict[Mention | None, tuple[_Sentence, int]] = {}
        sentences = []
        for part in in_sentences(whole, runs[0].language):
            mentions = [[mention.type, *mention.spans] for mention in part.mentions or ()]
            sentences.append(_Sentence(whole.id, part.text, mentions, {number: [] for number in pairs}))
            places |= {next(in_order): (sentences[-1], place) for place in range(len(mentions))}
        for number, pair in pairs.items():
            for outcome in match(*pair):
                sentence, _ = places[outcome.gold or outcome.predicted]
                both = (
                    places[mention][1] if mention else _NONE for mention in (outcome.gold, outcome.predicted)
                )
                sentence.outcomes[number].append([_KINDS.index(outcome.kind), *both])
        yield from sentences
