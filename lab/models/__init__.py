"""The models. Each has `fit`, `predict`, `save` and `load`, and settings that describe it with no torch."""

from lab.models.baselines import settings as _baselines
from lab.models.baselines.ensemble_settings import EnsembleSettings
from lab.models.baselines.gliner_settings import GlinerSettings
from lab.models.kinds import DEFAULT_KIND, MODELS, register_model, settings_class, stored_settings
from lab.models.neural_settings import NeuralSettings, SpanSettings
from lab.models.reader_settings import JointSettings, OnePassSettings
from lab.models.settings import CommonSettings

__all__ = [
    "DEFAULT_KIND",
    "MODELS",
    "CommonSettings",
    "NeuralSettings",
    "SpanSettings",
    "register_model",
    "settings_class",
    "stored_settings",
]

register_model("joint", JointSettings)("lab.models.joint:JointReader")
register_model("one_pass", OnePassSettings)("lab.models.one_pass:OnePassReader")
register_model("gazetteer", _baselines.GazetteerSettings)("lab.models.baselines.gazetteer:Gazetteer")
register_model("tagger", _baselines.TaggerSettings)("lab.models.baselines.tagger:Tagger")
register_model("span", _baselines.SpanClassifierSettings)(
    "lab.models.baselines.span_classifier:SpanClassifier"
)
register_model("prototypes", _baselines.PrototypesSettings)("lab.models.baselines.prototypes:Prototypes")
register_model("layered", _baselines.LayeredSettings)("lab.models.baselines.layered:Layered")
register_model("crf", _baselines.CrfSettings)("lab.models.baselines.crf:Crf")
register_model("second_best", _baselines.SecondBestSettings)("lab.models.baselines.second_best:SecondBest")
register_model("pyramid", _baselines.PyramidSettings)("lab.models.baselines.pyramid:Pyramid")
register_model("locate_label", _baselines.LocateLabelSettings)(
    "lab.models.baselines.locate_label:LocateLabel"
)
register_model("sodner", _baselines.SodnerSettings)("lab.models.baselines.sodner:Sodner")
register_model("gliner", GlinerSettings)("lab.models.baselines.gliner:Gliner")
register_model("ensemble", EnsembleSettings)("lab.models.baselines.ensemble:Ensemble")
