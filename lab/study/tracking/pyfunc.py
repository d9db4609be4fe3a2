"""An exported model as MLflow's `python_function` flavour. Stored models name this module, so it stays."""

import warnings
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

import mlflow.pyfunc
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import Array, ColSpec, Object, ParamSchema, ParamSpec, Property, Schema
from pandas import DataFrame

from lab.document import Document, Mention
from lab.errors import LabError
from lab.runs import export_model, load_model

_MENTION = {
    "start": "long",
    "end": "long",
    "type": "string",
    "text": "string",
    "confidence": "double",
}
_SIGNATURE = ModelSignature(
    Schema([ColSpec("string")]),  # with no name, so that a plain list of texts fits
    Schema(
        [
            ColSpec(
                Array(
                    Object(
                        [
                            *(Property(name, kind) for name, kind in _MENTION.items()),
                            Property("fragments", Array(Array("long")), required=False),
                        ]
                    )
                ),
                "mentions",
            )
        ]
    ),
    ParamSchema([ParamSpec("threshold", "double", 0.0)]),  # 0 leaves the model's own
)


def save_pyfunc(model: Path, folder: Path, description: Model) -> None:
    """The export is written straight to its place: MLflow would copy it, and so is handed an empty one."""
    empty = folder.with_name("model")
    empty.mkdir()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example")  # it would load the model to try one
        mlflow.pyfunc.save_model(
            folder,
            loader_module=__name__,
            data_path=empty,
            mlflow_model=description,
            signature=_SIGNATURE,
            pip_requirements=[f"mrc-lab=={version('mrc-lab')}"],
        )
    empty.rmdir()
    export_model(model, folder / "data" / empty.name)


class _Served:
    def __init__(self, folder: str) -> None:
        self._model = load_model(folder)
        self._lock = Lock()  # a server answers in several threads, and a tokenizer serves one

    def predict(self, table: DataFrame, params: Mapping[str, Any] | None = None) -> DataFrame:
        # MLflow passes on the first column alone, which in a wider table may be ids.
        if (column := str(table.columns[0])) not in ("0", "text"):
            raise MlflowException.invalid_parameter_value(f"The first column must be 'text', not '{column}'.")
        texts = list(table.iloc[:, 0])
        if not all(isinstance(text, str) for text in texts):
            raise MlflowException.invalid_parameter_value("Every row needs a text.")
        try:
            with self._lock:
                documents = self._model.predict(texts, (params or {}).get("threshold") or None)
        except LabError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        rows = [
            [_as_json(document, mention) for mention in document.mentions or ()] for document in documents
        ]
        return DataFrame({"mentions": rows}, index=table.index)


def _as_json(document: Document, mention: Mention) -> dict[str, Any]:
    values = mention.start, mention.end, mention.type, document.quote(mention), mention.confidence or 1.0
    fragments = {"fragments": list(map(list, mention.fragments))} if mention.fragments else {}
    return dict(zip(_MENTION, values, strict=True)) | fragments


def _load_pyfunc(folder: str) -> _Served:
    return _Served(folder)
