"""All that can be said of one of a study's settings against another."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from lab.analysis.by_type import AcrossTypes
from lab.analysis.comparison import Gap
from lab.analysis.families import Wordings
from lab.analysis.length import LengthShare, SizedWording, length_share
from lab.analysis.measuring import Measurer
from lab.analysis.overlap import familiarity_groups, question_terms
from lab.analysis.overlap_gain import OverlapGain, gold_quotes, overlap_gain
from lab.analysis.trials import (
    control_kind,
    mean_pieces,
    record_of,
    scored_types,
    system_of,
    trial_corpus,
    trial_language,
)
from lab.document import Document, with_types
from lab.errors import LabError
from lab.scoring import find_metric
from lab.study.results import Split, StudyResults, TrialResult

_MOST_PEERS = 20  # more add nothing to the pool of the seeds' variance


@dataclass(frozen=True)
class Gain:
    """The first setting minus the second. A part is None where the runs can't support it."""

    first: str
    second: str
    split: str
    gaps: dict[str, Gap]  # by metric, the objective first; not corrected for any other pair
    types: AcrossTypes | None
    overlap: OverlapGain | None
    length: LengthShare | None

    @property
    def named_gaps(self) -> dict[str, Gap]:
        """All of them, by what a reader would call each."""
        named = {find_metric(metric).label: gap for metric, gap in self.gaps.items()}
        objective = next(iter(named))
        if self.length:
            named[f"{objective}, from length"] = self.length.from_length
            named[f"{objective}, at equal length"] = self.length.rest
        if self.overlap:
            measure = "AP" if self.overlap.measure == "ap" else "recall"
            for name, group in self.overlap.groups.items():
                named[f"{measure}, {name} ({group.mentions:,} mentions)"] = group.gap
            if self.overlap.from_overlap:
                named[f"{measure}, from overlap"] = self.overlap.from_overlap
        return named


def overlap_between(
    results: StudyResults, trials: Sequence[TrialResult], measurer: Measurer, split: Split
) -> OverlapGain:
    """Of the first trial over the second; the rest are their peers.

    A term is a word of either's question for the mention's type. Seen is in either's training set.
    """
    objective, pair = results.study.objective, trials[:2]
    measured = measurer.measure([system_of(trial) for trial in trials[:_MOST_PEERS]], objective, split)
    quotes, groups = gold_quotes(measured[0].matches[0]), {}
    language = trial_language(results, pair[0])
    for seed in measured[0].sample.seeds:
        questions: dict[str, str] = {}
        train: list[Document] = []
        for trial in pair:
            for place, run in enumerate(trial.runs):
                if run.seed != seed:
                    continue
                types = scored_types(run)
                for name in types:
                    questions[name] = f"{questions.get(name, '')} {record_of(run).questions[name]}"
                with suppress(LabError):  # without the corpus, there are no groups of seen and unseen
                    train += with_types(trial_corpus(results, trial, place).split("train"), types)
        groups[seed] = familiarity_groups(quotes, question_terms(questions, language), train, language)
    return overlap_gain([system.matches for system in measured], groups, find_metric(objective))


def length_between(
    group: Wordings, first: TrialResult, second: TrialResult, measurer: Measurer, metric: str, split: Split
) -> LengthShare | None:
    """By the group's padded controls."""
    paddings = [
        (control, plain)
        for control in group.controls
        if control_kind(control) == "padded" and (plain := group.counterpart(control))
    ]

    def sized(trial: TrialResult) -> SizedWording:
        if (pieces := mean_pieces(trial)) is None:
            raise LabError(f"The runs of {trial.label} didn't record their questions' length.")
        return SizedWording(trial.label, pieces, measurer.samples([system_of(trial)], metric, split)[0])

    peers = measurer.samples([system_of(trial) for trial in group.real], metric, split)
    return length_share(
        sized(first), sized(second), [(sized(control), sized(plain)) for control, plain in paddings], peers
    )
