"""The graphs that a model reads and predicts."""

from typing import TYPE_CHECKING

from lab.errors import LabError

if TYPE_CHECKING:
    from lab.models.model import EntityGraph, Model


def entity_graphs(model: "Model", text: str) -> list["EntityGraph"]:
    """For each sentence of the text, which must have one."""
    if not (graphs := model.entity_graphs(text)):
        raise LabError("The text has no words.")
    return graphs
