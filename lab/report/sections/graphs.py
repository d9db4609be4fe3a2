"""The graphs that a model reads and predicts, where it has any."""

from lab.analysis.graphs import entity_graphs
from lab.analysis.outputs import outputs_of_run
from lab.report.context import Report
from lab.report.graph_figures import graph_figures
from lab.report.section import ReportItem, Section, register_figure, register_section
from lab.runs import load_model

_CAPTIONS = {
    "adjacency": "The graph of a sentence's words that {setting} reads.",
    "entity-graph": "The fragments and relations that {setting} predicts.",
}


@register_section("Graphs")
def graphs(report: Report, section: Section) -> None:
    section.gist = "on one dev sentence"
    section.add(*_items(report).values())


def _items(report: Report) -> dict[str, ReportItem]:
    trials = [trial for trial in report.real_trials if trial.records[0].model.has_graphs]
    kept = [(trial, run) for trial in trials for run in trial.runs if run.folder.has_weights]
    if not (report.with_text and kept):
        return {}
    trial, run = kept[0]
    documents = [gold for gold, _ in outputs_of_run(run.folder, "dev").pairs]
    text = report.text or max(documents, key=lambda document: len(document.mentions or ())).text
    sentences = entity_graphs(load_model(run.folder.path, "cpu"), text)
    richest = max(sentences, key=lambda graph: len(graph.relations) / len(graph.words))
    return {
        name: ReportItem(name, figure, report.style.say(_CAPTIONS[name], setting=report.name(trial)))
        for name, figure in graph_figures(richest, report.style).items()
    }


register_figure("adjacency")(lambda report: _items(report).get("adjacency"))
register_figure("entity-graph")(lambda report: _items(report).get("entity-graph"))
