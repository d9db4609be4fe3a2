"""What a user may choose about a search."""

from pydantic import Field

from lab.config import Settings, SettingsPath
from lab.questions import Wording
from lab.study.wordings import DEFAULT_CANDIDATES


class SearchSettings(Settings):
    candidates: int = Field(
        default=DEFAULT_CANDIDATES, ge=1, description="How many wordings of each type to score."
    )
    phrases: SettingsPath | None = Field(default=None, description="A file of your own phrases, by type.")
    use_dev: bool = Field(
        default=False, description="Also choose on half of dev, whose labels are beyond the few-shot budget."
    )
    against: tuple[Wording, ...] = Field(default=(), description="More wordings to compare on held-out text.")
