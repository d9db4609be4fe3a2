"""A run: its settings, its execution and its folder."""

from lab.runs.api import load_model, load_reader, predict_files, train, train_run
from lab.runs.export import export_model
from lab.runs.settings import RunSettings, read_run_settings
from lab.runs.teaching import teach

__all__ = [
    "RunSettings",
    "export_model",
    "load_model",
    "load_reader",
    "predict_files",
    "read_run_settings",
    "teach",
    "train",
    "train_run",
]
