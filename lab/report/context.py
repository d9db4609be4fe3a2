"""What a section is given: a study's analysis, and which part of it to show in which style."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from lab.analysis.families import Family
from lab.analysis.study import StudyAnalysis
from lab.analysis.trials import settings_of
from lab.errors import LabError
from lab.report.style import Style
from lab.runs.settings import RunSettings
from lab.scoring import Scores
from lab.study.file import Study
from lab.study.results import Split, StudyResults, TrialResult, read_results
from lab.workspace import Workspace


@dataclass(frozen=True)
class Report:
    analysis: StudyAnalysis
    final_analysis: StudyAnalysis | None  # of the finalists on their fresh seeds
    metric: str
    split: Split  # test if the study scores it, though dev always chooses the best
    with_text: bool = True  # whether the corpus may be quoted
    style: Style = field(default_factory=Style)
    chosen: list[TrialResult] | None = None  # the settings that a paper shows, in its order
    types: list[str] | None = None  # likewise
    rows: Sequence[str] = ()  # as the paper wrote them, since some may be no settings
    text: str | None = None  # the sentence whose attention a paper shows
    is_outdated: bool = False  # running the study today would give other runs than these
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, study: Study, workspace: Workspace) -> "Report":
        """Of the study's current runs, or of those that it last ran if more of them are finished."""
        current, last = read_results(study, workspace), read_results(study, workspace, check_data=False)
        if len(last.ranked) > len(current.ranked):
            return replace(cls.of(last), is_outdated=True)
        return cls.of(current)

    @classmethod
    def of(cls, results: "StudyResults | Report", with_text: bool = True) -> "Report":
        """A report is passed through, so that callers can share its analysis."""
        if isinstance(results, Report):
            return replace(results, with_text=with_text, left_out=[])
        study, final = results.study, StudyAnalysis(results.final) if results.final else None
        return cls(
            StudyAnalysis(results), final, study.objective, "test" if study.score_test else "dev", with_text
        )

    @property
    def results(self) -> StudyResults:
        return self.analysis.results

    @property
    def real(self) -> StudyResults:
        """Without the controls."""
        return self.analysis.real

    @property
    def study(self) -> Study:
        return self.results.study

    @property
    def trials(self) -> list[TrialResult]:
        """The finished settings to show: the best first, unless a paper chose."""
        trials = self.results.ranked if self.chosen is None else self.chosen
        return [trial for trial in trials if getattr(trial.repeats[0], self.split)]

    @property
    def real_trials(self) -> list[TrialResult]:
        return self.shown(self.real.ranked)

    def shown(self, trials: Iterable[TrialResult]) -> list[TrialResult]:
        """Those of them that are shown, in that order."""
        labels = {trial.label for trial in trials}
        return [trial for trial in self.trials if trial.label in labels]

    @property
    def deciding(self) -> "Report":
        """The report on the runs that name the winner."""
        return (
            replace(self, analysis=self.final_analysis, final_analysis=None) if self.final_analysis else self
        )

    @property
    def best(self) -> TrialResult:
        """The winner, or the first of a paper's settings."""
        if trials := self.deciding.real.leaders if self.chosen is None else self.chosen:
            return trials[0]
        raise LabError("No finished setting scores above 0, so none is the best.")

    @property
    def leading_family(self) -> Family:
        """The settings with which the highest one is tested."""
        top = self.real.ranked[0].label
        return next(family for family in self.analysis.families if family.results.ranked[0].label == top)

    @property
    def splits(self) -> list[Split]:
        return ["dev", "test"] if self.study.score_test else ["dev"]

    def on(self, split: Split) -> "Report":
        return replace(self, split=split)

    @property
    def has_seeds(self) -> bool:
        return len(self.study.seeds) > 1

    @property
    def score_title(self) -> str:
        return self.style.score(self.metric, self.split)

    def name(self, trial: TrialResult) -> str:
        return self.style.setting(trial.label)

    def settings(self, trial: TrialResult) -> RunSettings:
        return settings_of(self.results, trial)

    def scores(self, trial: TrialResult) -> list[Scores]:
        """For each seed."""
        return [scores for repeat in trial.repeats if (scores := getattr(repeat, self.split))]

    def chosen_types(self, known: Iterable[str]) -> list[str]:
        """Those of them that are shown, in that order."""
        known = list(known)
        return known if self.types is None else [name for name in self.types if name in known]

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """If the runs can't support this part, the page says why it is left out."""
        try:
            yield
        except LabError as error:
            self.left_out.append(f"{what}. {self.shareable(str(error))}")

    def shareable(self, message: str) -> str:
        """Its further lines advise on training, and the workspace's place is not for a shared page."""
        return message.partition("\n")[0].replace(str(self.results.workspace.root), ".")
