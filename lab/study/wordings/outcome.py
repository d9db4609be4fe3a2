"""What a search found, and whether its gain holds on documents that chose nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.scoring.samples import Sample, ap_sample
from lab.scoring.significance import Estimate, gap
from lab.study.wordings.support import SEARCHED, TypeOutcome


@dataclass(frozen=True)
class SearchOutcome:
    by_type: Mapping[str, Sequence[TypeOutcome]]  # one for each support, in the order of the seeds
    used_dev: bool
    wordings_file: Path
    study_file: Path

    @cached_property
    def held_out(self) -> dict[str, float]:
        """Each wording's average precision with no training, as a mean over types and seeds."""
        names = next(iter(self._checked.values()))[0].held_out if self._checked else ()
        return {name: fmean(self.held_out_of(tag)[name] for tag in self._checked) for name in names}

    def held_out_of(self, tag: str) -> dict[str, float]:
        outcomes = self.by_type[tag]
        return {
            name: fmean(outcome.held_out[name].curve().average_precision for outcome in outcomes)
            for name in outcomes[0].held_out
        }

    @property
    def rival(self) -> str:
        """The best on held-out documents of the wordings that were not searched."""
        return max((name for name in self.held_out if name != SEARCHED), key=self.held_out.__getitem__)

    @cached_property
    def gain(self) -> Estimate | None:
        """Over the rival. None where too few held-out documents have a mention."""
        try:
            return gap(self._sample(SEARCHED), self._sample(self.rival)) if self._checked else None
        except LabError:
            return None

    @property
    def holds(self) -> bool:
        return self.gain is not None and self.gain.mean > self.gain.margin()

    @property
    def verdict(self) -> str:
        if self.gain is None:
            return "The gain could not be checked: too few held-out documents have these types."
        points, margin = self.gain.mean, self.gain.margin()
        figures = (
            f"{points:+.1f} points of average precision over '{self.rival}' "
            f"(95% interval {points - margin:+.1f} to {points + margin:+.1f})"
        )
        if self.holds:
            return f"The gain holds on held-out documents: {figures}."
        reason = "which may be chance" if points > 0 else "so the searched wordings are no better"
        return f"The gain does not hold on held-out documents: {figures}, {reason}."

    @property
    def candidates(self) -> int:
        return sum(len(outcome.search.candidates) for outcome in self._outcomes)

    @property
    def seconds(self) -> float:
        """Of scoring the candidates, in this command and in those that it resumed."""
        return sum(outcome.search.seconds for outcome in self._outcomes)

    def summary(self) -> dict[str, Any]:
        gain = self.gain
        return {
            "verdict": self.verdict,
            "holds": self.holds,
            "gain": gain and gain.mean,
            "gain_interval": gain and [gain.mean - gain.margin(), gain.mean + gain.margin()],
            "held_out_ap": self.held_out,
            "chosen_on": "dev" if self.used_dev else "support",
            "candidates": self.candidates,
            "candidates_per_second": self.candidates / self.seconds,
            "study": str(self.study_file),
            "wordings": str(self.wordings_file),
            "types": {tag: list(map(_summary, outcomes)) for tag, outcomes in self.by_type.items()},
        }

    @property
    def _outcomes(self) -> list[TypeOutcome]:
        return [outcome for outcomes in self.by_type.values() for outcome in outcomes]

    @cached_property
    def _checked(self) -> dict[str, Sequence[TypeOutcome]]:
        return {tag: outcomes for tag, outcomes in self.by_type.items() if outcomes[0].held_out}

    def _sample(self, name: str) -> Sample:
        by_seed = list(zip(*self._checked.values(), strict=True))
        rankings = [[outcome.held_out[name] for outcome in outcomes] for outcomes in by_seed]
        gold = np.array([outcome.gold for outcome in by_seed[0]]).T  # [documents, types]
        return ap_sample(tuple(outcomes[0].seed for outcomes in by_seed), rankings, gold)


def _summary(outcome: TypeOutcome) -> dict[str, Any]:
    search = outcome.search
    return {
        "seed": outcome.seed,
        "question": search.best.question,
        "start": search.start.question,
        "start_template": search.start.template,
        "support_score": search.best.score,
        "start_support_score": search.start.score,
        "added": [phrase.text for phrase in search.added],
        "removed": [phrase.text for phrase in search.removed],
        "phrases": [worth.model_dump() for worth in search.worth],
        "held_out_ap": {name: ranked.curve().average_precision for name, ranked in outcome.held_out.items()},
    }
