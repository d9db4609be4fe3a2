"""What a study remembers between commands. The results are not here, but in the run folders."""

from functools import cached_property
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, model_validator

from lab.models.settings import START, TRUNK
from lab.runs.folder import Epoch
from lab.study.file import Study

# Format 1 had no type folds, and so one run for a seed.
_RunsOfSeed = Annotated[list[str], BeforeValidator(lambda runs: [runs] if isinstance(runs, str) else runs)]


class Trial(BaseModel):
    """One point of a variant's space, and the names of its runs' folders."""

    variant: str
    values: dict[str, Any]
    runs: dict[int, _RunsOfSeed]  # by seed: one run, or one for each type fold
    ignores: list[str] = []  # searched paths whose every choice gives this same trial
    is_finalist: bool = False  # its seeds are the fresh ones
    is_control: bool = False  # it is never the best, and keeps no weights

    @cached_property
    def run_ids(self) -> list[str]:
        return [run for runs in self.runs.values() for run in runs]

    @cached_property
    def id(self) -> str:
        """Trials that come to the same runs are the same trial."""
        return sha256(" ".join(sorted(self.run_ids)).encode()).hexdigest()[:16]


class Claim(BaseModel):
    """The weights that the study keeps when it runs with these overrides and seeds.

    A command changes only its own claim, so a quick look with other settings costs the study no model.
    """

    overrides: dict[str, str] = {}
    seeds: list[int] = []
    runs: set[str] = set()


class StudyState(BaseModel):
    format: Literal[1, 2] = 2
    file: str = ""  # the study file that has this name, from the workspace
    study_digest: str = ""
    inputs_stamp: str = ""  # of the files from which the trials were planned
    fixed: dict[str, Any] = {}  # each variant's settings, to tell later which has changed
    trials: list[Trial] = []  # as of the last `lab study run`
    finalists: list[Trial] = []
    needs: dict[str, str] = {}  # the role of each run that the trials need first, such as "trunk"
    unproposed: dict[str, int] = {}  # how many more TPE had to choose then, by variant
    proposals: list[Trial] = []  # all that TPE ever proposed, in order, under whatever settings
    failures: dict[str, str] = {}  # the cause, by run
    pruned: dict[str, list[Epoch]] = {}  # the epochs that led to the verdict, by run
    pruned_after: set[str] = set()  # the complete runs after which their trials were stopped
    to_retrain: set[str] = set()  # complete runs that count as pending
    weights_made: set[str] = set()
    claims: list[Claim] = []

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("format") == 1:
            return values | {"format": 2, "claims": [{"runs": values.get("weights_kept", [])}]}
        return values

    def lists(self, study: Study) -> bool:
        """Whether the trials were listed for the file as it is. Format 1 recorded no settings."""
        return self.study_digest == (study.digest if self.fixed else study.format_1_digest)

    @property
    def weights_kept(self) -> set[str]:
        return self.bases.union(*(claim.runs for claim in self.claims))

    @property
    def bases(self) -> set[str]:
        """The runs whose weights the trials go on from."""
        return {run for run, role in self.needs.items() if role in (TRUNK, START)}
