"""`lab graph`."""

from pathlib import Path
from typing import Annotated

import typer

from lab.cli.analysis import write
from lab.cli.attention import SentenceOption, TextArgument, choose_sentence
from lab.cli.run import DeviceOption, ModelFolder


def graph(
    model: ModelFolder,
    text: TextArgument,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the two figures.")],
    sentence: SentenceOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Draw a sentence's adjacency matrix and entity graph under a model that has graphs."""
    from lab.report.graph_figures import graph_figures
    from lab.runs import load_model

    write(out, {}, graph_figures(choose_sentence(load_model(model, device).entity_graphs(text), sentence)))
