"""The report's sections on the best models: their mistakes, the question's terms, and attention."""

from lab.analysis import attention, overlap
from lab.analysis.graphs import entity_graphs
from lab.analysis.mistakes import analyse_mistakes
from lab.analysis.outputs import Outputs, asked_by, outputs_of_run
from lab.analysis.trials import N
from lab.corpus import Corpus
from lab.errors import LabError
from lab.report import analysis_figures, analysis_tables
from lab.report.attention_views import ATTENTION_FOLDER, attention_views
from lab.report.draft import Draft, Section
from lab.report.graph_figures import graph_figures
from lab.report.names import counted
from lab.report.spans_page import spans_page
from lab.runs import load_model, load_reader
from lab.study.results import RunResult, TrialResult

_ATTENTION_READINGS = 48  # each goes through two encoders on the CPU; `lab attention focus` takes more
_MISTAKE_FIGURES = {
    "breakdown": (
        "What became of the gold and the predicted mentions. A wrong span overlaps an unfound gold mention "
        "of its type, and a wrong type has an unfound one's span."
    ),
    "difficulty": "What makes a mention hard. In brackets are the numbers of gold mentions.",
    "confusion": (
        "Gold types against the types predicted for the same span. A wrong span counts under (none), and the "
        "last row divides the predictions that have no gold span."
    ),
}
_MISTAKE_TABLES = {
    "groups": (
        "Micro scores for the types that make up the first 80%, the next 15% and the last 5% of training "
        "mentions."
    ),
    "grain": (
        "The same predictions under less exact types. Coarse types are the glossary's groups, where it has "
        "any."
    ),
    "mistakes": "The outcomes, as counts.",
    "entropy": "Gold mentions not found, by the normalised entropy of their text's types in train.",
    "depth": "Scores by depth. A span that no gold mention encloses has depth 1.",
    "length": "Scores by length in words.",
    "confusion": "The confusion matrix, as counts. Columns are the predicted types.",
}


def _pooled(draft: Draft, best: TrialResult) -> str:
    seeds = f"Counts are sums over its {len(best.runs)} seeds." if best.runs[1:] else "It has one seed."
    return f"The best setting on dev, {best.label}, is analysed on {draft.split}. {seeds}"


def mistakes(draft: Draft, best: TrialResult, outputs: Outputs) -> None:
    found, section = analyse_mistakes(outputs), draft.section("Mistakes", _pooled(draft, best))
    if asked_by(best.records[0]) != "all":
        section.lead.append(
            "Its gold has only the types that it asks, so depth and confusion ignore the others."
        )
    if draft.with_text:
        draft.pages["spans.html"] = spans_page(outputs, f"{best.label}, seed {best.runs[0].seed}")
        section.links["spans.html"] = "Browse gold against predicted spans"
    for name, figure in analysis_figures.mistake_figures(found).items():
        section.add(name, figure, _MISTAKE_FIGURES[name])
    for name, table in analysis_tables.mistake_tables(found).items():
        section.add(name, table, _MISTAKE_TABLES[name], is_folded=name not in ("groups", "grain"))


def question_terms(draft: Draft, best: TrialResult, outputs: Outputs, corpus: Corpus | None) -> None:
    section, split = draft.section("Question terms"), draft.split
    with draft.optional("Recall with and without question terms"):
        caption = (
            "Recall on mentions with and without a word of their type's question, and on those whose "
            f"lemmas train has with the same type. {_pooled(draft, best)} The groups differ in types and "
            "lengths too, so a gap doesn't show that the question caused it."
            if any(outputs.questions.values())
            else f"Recall on mentions whose lemmas train has with the same type. {_pooled(draft, best)} "
            "It reads no questions."
        )
        section.add("recall", analysis_tables.recall_table(overlap.recall_by_familiarity(outputs)), caption)
    if corpus:
        with draft.optional("The overlap table"):
            searched = {n for each in draft.real.ranked if (n := each.trial.values.get(N))}
            by_size = overlap.overlap_by_size(
                corpus, split, sorted(searched) if 1 < len(searched) < 5 else overlap.SIZES
            )
            caption = (
                "The N most frequent components of each type in train, as a share of the tokens in its "
                f"{split} mentions, and the share of those mentions that contain one."
            )
            section.add(
                "overlap",
                analysis_tables.overlap_table(by_size, draft.with_text),
                caption,
                is_folded=True,
            )


def attention_maps(draft: Draft) -> None:
    section = draft.section(
        "Attention", "Attention shows where a model looks, not why it answers as it does."
    )
    # one_pass has only a sentence to show.
    for kind in ("joint", "one_pass") if draft.with_text else ("joint",):
        if trials := _of_kind(draft, kind):
            with draft.optional(f"Attention of the {kind} reader"):
                _attention_of(draft, section, kind, trials)


def sodner_graphs(draft: Draft) -> None:
    if not (draft.with_text and (first := _first_with_weights(_of_kind(draft, "sodner")))):
        return
    trial, run = first
    with draft.optional("Sodner's graphs"):
        document = max(
            (gold for gold, _ in outputs_of_run(run.folder, "dev").pairs),
            key=lambda each: len(each.mentions or ()),
        )
        graphs = entity_graphs(load_model(run.folder.path, "cpu"), document.text)
        figures = graph_figures(max(graphs, key=lambda each: len(each.relations) / len(each.words)))
        section = draft.section("Sodner's graphs", f"On a dev sentence, for {trial.label}, seed {run.seed}.")
        section.add("adjacency", figures["adjacency"], "The graph of words that the GCN reads.")
        section.add("entity-graph", figures["entity-graph"], "The predicted fragments and their relations.")


def _of_kind(draft: Draft, kind: str) -> list[TrialResult]:
    return [each for each in draft.real.ranked if each.records[0].settings["model"]["kind"] == kind]


def _first_with_weights(trials: list[TrialResult]) -> tuple[TrialResult, RunResult] | None:
    return next(((trial, run) for trial in trials for run in trial.runs if run.folder.has_weights), None)


def _attention_of(draft: Draft, section: Section, kind: str, trials: list[TrialResult]) -> None:
    if not (first := _first_with_weights(trials)):
        raise LabError("None of its runs has kept its weights.")
    trial, run = first
    model, who = load_reader(run.folder.path, "cpu"), f"{trial.label}, seed {run.seed}"
    documents = [gold for gold, _ in outputs_of_run(run.folder, "dev").pairs]
    if draft.with_text:
        example = attention.example(model, documents)
        caption = f"From a dev sentence, chosen by its length, to the question, for {who}."
        if example.is_self_attention:
            shown, caption = example.by_words(), f"{caption} A word receives the sum of its pieces."
        else:  # summed, an attention that is nearly even would seem to favour the words of many pieces
            shown = example
            caption += (
                f" Moving {attention.unevenness(example):.1f}% of a word's attention would make it even."
            )
        figure = analysis_figures.attention_figure(attention.excerpt(shown))
        section.add(f"attention-{kind}", figure, caption)
        for name, page in attention_views(example).items():
            draft.pages[file := f"{ATTENTION_FOLDER}/{run.id}/{name}"] = page
            section.links[file] = f"bertviz {name.removesuffix('.html').replace('-', ' ')}, {kind}"
    if kind == "joint":
        with draft.optional("Attention before and after fine-tuning"):
            change = attention.focus(model, documents, _ATTENTION_READINGS)
            caption = (
                "How much more of their attention the gold mentions give to the question than the "
                f"other words of their sentences do, for {who}, over "
                f"{counted(change.readings, 'dev reading')}."
            )
            section.add("attention-focus", analysis_figures.focus_figure(change), caption)
            section.add(
                "attention-focus",
                analysis_tables.focus_table(change),
                "The same in percent, with standard errors (SE).",
                is_folded=True,
            )
