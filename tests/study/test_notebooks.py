"""The notebooks, and a report with attention, on the demo's study with a tiny encoder."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from lab.report.context import Report
from lab.report.paper import make
from lab.report.style import COLUMN
from lab.study.file import read_study
from lab.study.starters import copy_demo, init_workspace
from lab.study.tracking import database
from tests.report.article import check_compiles
from tests.report.boxes import text_faults


def test_the_best_run_gets_views_and_the_notebooks_run(workspace, tiny_bert, cli, mlflow_tree, monkeypatch):
    init_workspace(workspace.root)
    path = copy_demo(workspace.root)
    study = yaml.safe_load(path.read_text(encoding="utf-8"))
    # So low a threshold lets an untrained model find something.
    study["base"]["model"] |= {"encoder": str(tiny_bert), "threshold": 1e-4, "max_span_words": 1}
    study["base"]["model"]["training"] = {"epochs": 1}
    study["base"]["data"] |= {"train_documents": 40, "dev_documents": 8}
    study |= {"search": {"model.questions.template": ["components"]}, "controls": False, "seeds": [1, 2]}
    path.write_text(yaml.safe_dump(study), encoding="utf-8")
    result = cli("study", "run", path)
    assert result.code == 0, result.err

    page = (workspace.reports / "demo/index.html").read_text(encoding="utf-8")
    assert all(f"attention{name}.pdf" in page for name in ("", "-focus", "-words"))
    assert "Model-written" in page.partition("<details")[0]
    tree = mlflow_tree(workspace, "demo")
    [best] = database.runs_with_key(
        tree.client, tree.root.info.experiment_id, Path(re.search("Best run: (.*)", result.out)[1]).name
    )
    views = {
        seed.info.run_id: [file.path for file in tree.client.list_artifacts(seed.info.run_id, "attention")]
        for seed in tree.seeds
    }
    assert views.pop(best.info.run_id) == ["attention/head-view.html", "attention/model-view.html"]
    assert list(views.values()) == [[]]

    monkeypatch.undo()  # figures are laid out from here on
    report = Report.read(read_study(path), workspace)
    sentence = {"text": "Мэр Тулы открыл больницу.", "types": ["CITY"], "language": "ru"}
    wanted = {"mrc-figure-1": sentence, "attention-words": {"width": "column"}}
    figures = [make(report, "figure", name, options) for name, options in wanted.items()]
    for chart in (figure.content for figure in figures):
        assert chart.figure.get_figwidth() == COLUMN and text_faults(chart) == []
    if shutil.which("xelatex"):
        check_compiles(figures, workspace.root / "paper")

    notebooks = sorted((workspace.root / "notebooks").glob("*.ipynb"))
    assert len(notebooks) == 3
    for file in notebooks:
        notebook = nbformat.read(file, 4)
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": file.parent}}).execute()
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        assert all(cell.outputs for cell in cells)
        assert any("image/svg+xml" in output.get("data", ()) for cell in cells for output in cell.outputs)


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parents[2].glob("notebooks/*.ipynb")), ids=lambda file: file.stem
)
def test_notebooks_are_kept_without_outputs(file):
    assert not any(
        cell.get("outputs") or cell.get("execution_count") for cell in nbformat.read(file, 4).cells
    )
