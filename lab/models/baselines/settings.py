"""Each baseline's settings. No torch here."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from lab.config import SettingsPath
from lab.errors import LabError
from lab.models.neural_settings import NeuralSettings, SpanSettings
from lab.models.settings import CommonSettings, NeededRun, no_effect
from lab.models.task import Task
from lab.neural.settings import Share, TrainingSettings

if TYPE_CHECKING:
    from lab.models.manifest import Manifest

_NO_TRAINING = TrainingSettings(epochs=0)
_DEPTHS = "How many depths of nesting to tag; by default as many as train has."


class GazetteerSettings(CommonSettings):
    summary = "Looks up the lemmas of the training mentions."

    kind: Literal["gazetteer"] = "gazetteer"
    threshold: float = Field(
        default=0.5,
        ge=0,
        lt=1,
        description="The least share of an entry's uses in train that have the label.",
    )


class CrfSettings(CommonSettings):
    summary = "A feature CRF for each depth of nesting (Buaphet et al., 2022)."

    kind: Literal["crf"] = "crf"
    depths: int | None = Field(default=None, ge=1, description=_DEPTHS)
    iterations: int = Field(default=100, ge=1, description="The most L-BFGS iterations for each depth.")
    l1: float = Field(default=0.1, ge=0, description="The weight of the L1 penalty.")
    l2: float = Field(default=0.1, ge=0, description="The weight of the L2 penalty.")


class TaggerSettings(NeuralSettings):
    summary = "Flat BIOES tags over the outermost mentions, as in RuNNE's own baseline."

    kind: Literal["tagger"] = "tagger"


class SpanClassifierSettings(SpanSettings):
    summary = "Labels each span from its first word, its last word, their mean and its length."
    network_keys = "max_span_words", "span_width"

    kind: Literal["span"] = "span"
    span_width: int = Field(default=256, ge=8, description="The size of a span's vector.")


class PrototypesSettings(SpanSettings):
    summary = "Compares a span's vector with the mean of each type's examples, with no gradient step."
    refused_keys = "training", "self_training"

    kind: Literal["prototypes"] = "prototypes"

    def check(self, task: Task) -> None:
        super().check(task)
        if self.training not in (TrainingSettings(), _NO_TRAINING):
            raise no_effect("training", "prototypes take no gradient step. A trunk has model.trunk.training")
        if self.self_training:
            raise no_effect("self_training", "prototypes learn from a few labelled examples")

    def resolved(self, task: Task, needed: "Mapping[str, Manifest]") -> Self:
        return super().resolved(task, needed).model_copy(update={"training": _NO_TRAINING})

    def needed_runs(self) -> dict[str, NeededRun]:
        """The trunk is a span classifier, whose encoder then gives the vectors."""
        values: dict[str, Any] = dict(self) | {"kind": "span"}
        return SpanClassifierSettings.model_construct(**values).needed_runs()


class LayeredSettings(NeuralSettings):
    summary = "A BIOES tagger for each depth of nesting (Buaphet et al., 2022)."
    network_keys = "encoders", "averaged_layers"

    kind: Literal["layered"] = "layered"
    depths: int | None = Field(default=None, ge=1, description=_DEPTHS)
    encoders: Literal["shared", "separate"] = Field(
        default="shared", description="Whether the depths share one encoder or have one each."
    )
    averaged_layers: int = Field(
        default=4, ge=1, description="A word's state is the mean of so many of the encoder's last layers."
    )


class SecondBestSettings(NeuralSettings):
    summary = "A CRF for each type, whose second-best path gives the next depth (Shibuya and Hovy, 2020)."

    kind: Literal["second_best"] = "second_best"


class PyramidSettings(NeuralSettings):
    summary = "Layers of ever longer n-grams, each built from the one below (Wang et al., 2020)."
    network_keys = "layers", "lstm_width", "inverse"

    kind: Literal["pyramid"] = "pyramid"
    threshold: float = Field(default=0.5, gt=0, lt=1, description="The least confidence of a mention.")
    layers: int = Field(default=8, ge=1, description="The longest n-gram; longer mentions are tagged on top.")
    lstm_width: int = Field(default=100, ge=4, description="The size of each direction of a layer's LSTM.")
    inverse: bool = Field(default=True, description="Adds the pass from the top layer down.")


class LocateLabelSettings(SpanSettings):
    summary = "Filters seed spans, moves their borders and then labels them (Shen et al., 2021)."
    network_keys = "max_span_words", "seed_lengths"

    kind: Literal["locate_label"] = "locate_label"
    seed_lengths: tuple[int, ...] = Field(
        default=(1, 2, 3, 4, 5, 7, 9, 11, 13, 15, 20),
        min_length=1,
        description="The seeds' lengths in words.",
    )
    positive_iou: float = Field(
        default=0.7, gt=0, le=1, description="A seed that overlaps a mention this much is a positive one."
    )
    focal_gamma: float = Field(default=2, ge=0, description="The power in the filter's focal loss.")
    nms_iou: float = Field(
        default=0.6, gt=0, le=1, description="A span that overlaps a surer one this much loses confidence."
    )
    nms_decay: float = Field(
        default=0.9, ge=0, le=1, description="What such a span's confidence is multiplied by."
    )

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if min(self.seed_lengths) != 1:
            raise ValueError("seed_lengths must start at 1, or a text of one word has no seed")
        return self


class SodnerSettings(SpanSettings):
    summary = "Labels spans over a dependency graph, and joins them into mentions (Li et al., 2021)."
    has_graphs = True
    network_keys = "max_span_words", "gcn_layers", "gcn_width", "mlp_layers", "mlp_width", "lstm"

    kind: Literal["sodner"] = "sodner"
    graph: Literal["parse", "chain"] | None = Field(
        default=None,
        description="A dependency `parse` or a `chain` of neighbours; by default a parse where there is one.",
    )
    parses: SettingsPath | None = Field(
        default=None, description="A CoNLL-U file with the parse of every sentence that the model will read."
    )
    gcn_layers: int = Field(default=2, ge=1, description="The layers in each block of the graph network.")
    gcn_dropout: Share = Field(default=0.2, description="The dropout in the graph network.")
    gcn_width: int = Field(default=64, ge=4, description="The size of the graph network's output.")
    mlp_layers: int = Field(default=2, ge=1, description="The layers of the span and relation classifiers.")
    mlp_width: int = Field(default=150, ge=8, description="The size of those layers.")
    lstm: bool = Field(default=False, description="Puts a BiLSTM between the encoder and the graph network.")

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        if self.parses and self.graph == "chain":
            raise ValueError("parses has no effect with graph: chain")
        return self

    def check(self, task: Task) -> None:
        super().check(task)
        if self.parses and self.training.replaced_copies:
            raise LabError(
                "model.training.replaced_copies writes new sentences, which model.parses can't hold. "
                "Leave out one of the two."
            )

    def for_any_text(self) -> Self:
        return self.model_copy(update={"parses": None, "graph": "chain"}) if self.parses else self

    def identity(self, needed_ids: Mapping[str, str]) -> dict[str, Any]:
        identity = super().identity(needed_ids)
        if self.parses:  # where stored ids have it
            identity["parses"] = identity["model"].pop("parses")
        return identity
