"""An ensemble's settings, which hold those of other models. No torch here."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lab.config import Settings, SettingsPath
from lab.identity import Resolved, identify_files
from lab.models.kinds import ModelSettings
from lab.models.run_files import RunFiles
from lab.models.settings import CommonSettings, NeededRun


def role_of(member: str) -> str:
    return f"member {member}"


class MemberSettings(Settings):
    """Where a member of an ensemble gets its predictions."""

    model: ModelSettings | None = Field(
        default=None, description="A model to train, as a run with the ensemble's data, seed and objective."
    )
    run: SettingsPath | None = Field(default=None, description="The folder of a finished run on this data.")
    dev: SettingsPath | None = Field(default=None, description="A file of another system's dev predictions.")
    test: SettingsPath | None = Field(default=None, description="The same system's predictions for test.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        sources = sum(source is not None for source in (self.model, self.run, self.dev))
        if sources != 1 or (self.test and not self.dev):
            raise ValueError("needs one of: model, run (a folder), or dev and perhaps test (predictions)")
        return self

    def identity(self, setting: str) -> list[Any]:
        """Of what comes from outside."""
        run = self.run and RunFiles(self.run)
        files = self.dev, self.test, run and run.predictions_file("dev")
        digests: list[Any] = [file and identify_files(file, setting) for file in files]
        # Runs that agree on dev may differ on other texts.
        return [*digests, run.summary.id] if run else digests


class EnsembleSettings(CommonSettings):
    summary = "Combines the predictions of other models."
    refused_keys = ("tune_thresholds",)

    kind: Literal["ensemble"] = "ensemble"
    members: Annotated[dict[str, MemberSettings], Resolved] = Field(
        min_length=2, description="The systems to combine, each under a name."
    )
    combine: Literal["type", "group", "vote", "mean"] = Field(
        default="type",
        description="Takes each `type`, or the frequent and the few-shot `group`, from the member that is "
        "best on dev; or keeps a mention by their `vote` or `mean` confidence, at a threshold of 0.5.",
    )

    @model_validator(mode="before")
    @classmethod
    def _need_half(cls, values: Any) -> Any:
        pools = isinstance(values, Mapping) and values.get("combine") in ("vote", "mean")
        return {"threshold": 0.5, **values} if pools else values

    @model_validator(mode="after")
    def _check_tuning(self) -> Self:
        if self.tune_thresholds != "none":
            raise ValueError(
                "tune_thresholds: an ensemble sees only what passed its members' thresholds. Tune theirs"
            )
        return self

    def needed_runs(self) -> dict[str, NeededRun]:
        return {
            role_of(name): NeededRun(member.model, f"model.members.{name}", gives="predictions")
            for name, member in self.members.items()
            if member.model
        }

    def can_get_weights_of(self, name: str) -> bool:
        member = self.members[name]
        return bool(member.model or (member.run and RunFiles(member.run).has_weights))

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        trained = {name: needed_ids[role_of(name)] for name, member in self.members.items() if member.model}
        outside = {
            role_of(name): member.identity(f"model.members.{name}") for name, member in self.members.items()
        }
        return super().identity({}) | outside | ({"members": trained} if trained else {})
