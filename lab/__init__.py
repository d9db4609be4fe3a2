"""Few-shot and question-engineering experiments in nested named-entity recognition."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# No outbound call that nobody asked for. The libraries read these on import, and children inherit them.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# Threads that spin while they wait starve each other on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# The CPU's bfloat16 kernels are cached by shape, 1,024 of them by default, which comes to gigabytes.
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")

# Each is imported at its first use, so that `import lab` loads no torch, Optuna or MLflow.
_MODULE_OF = {
    "Document": "lab.document",
    "LabError": "lab.errors",
    "Mention": "lab.document",
    "load_corpus": "lab.corpus",
    "load_model": "lab.runs",
    "load_plugin": "lab.registry",
    "register_format": "lab.corpus",
    "register_metric": "lab.scoring",
    "register_model": "lab.models",
    "register_section": "lab.report",
    "register_slot": "lab.questions",
    "run_study": "lab.study.runner",
    "score": "lab.scoring",
    "teach": "lab.runs",
    "to_spacy": "lab.spacy_doc",
    "train": "lab.runs",
}
__all__ = [*_MODULE_OF, "report"]


def __getattr__(name: str) -> Any:
    if name == "report":  # a package that can be called
        return import_module("lab.report")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lab' has no attribute '{name}'")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
