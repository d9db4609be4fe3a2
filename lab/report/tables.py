"""A study's tables: the corpus, the ranking, and scores by type and beside the published ones."""

from collections.abc import Iterable, Mapping
from typing import Any

from lab.analysis.families import without_controls
from lab.analysis.labels import marked
from lab.analysis.outputs import asked_by
from lab.analysis.trials import control_kind
from lab.config import read_yaml
from lab.files import RESOURCES
from lab.report.names import SCORE_NAMES
from lab.report.protocol import protocol
from lab.report.table import Cell, Table
from lab.runs.folder import RunRecord
from lab.study.results import Split, StudyResults, Summary, TrialResult

_PAPER_COLUMNS = {
    "general_macro_precision": "General P",
    "general_macro_recall": "General R",
    "general_macro_f1": "General F1",
    "few_shot_macro_precision": "Few-shot P",
    "few_shot_macro_recall": "Few-shot R",
    "few_shot_macro_f1": "Few-shot F1",
    "macro_f1": "Macro F1",
    "micro_f1": "Micro F1",
}
TYPE_COLUMNS = 4  # of `type_table`, before the settings


def ranking_table(results: StudyResults, brief: bool = False) -> Table:
    """The complete trials, best first, with the objective in the first column of scores.

    A brief table fits a terminal: it has only the objective and micro F1.
    """
    study, ranked, real = results.study, marked(results).ranked, without_controls(results)
    has_groups = any(record.few_shot_types for trial in ranked for record in trial.records)
    others = ["micro_f1"] if brief else list(SCORE_NAMES) if has_groups else ["micro_f1", "macro_f1"]
    names = _scored(results, dict.fromkeys([*study.objectives, *others]))
    columns = [(split, name) for split in scored_splits(results) for name in names]
    places = [None if control_kind(trial) else real.place(trial) for trial in ranked]
    return Table(
        ["Rank", "Setting", *(f"{split.title()} {SCORE_NAMES[name]}" for split, name in columns)],
        [
            [place, trial.label, *(_score(results, trial, name, split) for split, name in columns)]
            for place, trial in zip(places, ranked, strict=True)
        ],
        leaders=tuple(at for at, place in enumerate(places) if place == 1),
    )


def _score(results: StudyResults, trial: TrialResult, name: str, split: Split) -> Summary | None:
    """A run that asks some of the types has no score over them all, unless the study ranks by that."""
    is_partial = asked_by(trial.records[0]) != "all" and name in ("micro_f1", "macro_f1")
    return None if is_partial and name != results.study.objective else trial.score(name, split)


def _scored(results: StudyResults, names: Iterable[str]) -> list[str]:
    return [name for name in names if any(_score(results, each, name, "dev") for each in results.ranked)]


def scored_splits(results: StudyResults) -> list[Split]:
    return ["dev", "test"] if results.study.score_test else ["dev"]


def results_table(results: StudyResults, split: Split) -> tuple[Table, list[str]]:
    """The ranked settings, and notes. After plain full training, any published scores follow them."""
    ranked, quoted = marked(results).ranked, None if protocol(results) else published_table(results, split)
    has_groups = any(trial.records[0].few_shot_types for trial in ranked)
    names = _paper_columns(has_groups) if quoted else _scored(results, _paper_columns(has_groups))
    rows: list[list[Cell]] = [
        [trial.label, split, *(_score(results, trial, name, split) for name in names), "this study"]
        for trial in ranked
    ]
    if not quoted:
        return _paper_table(names, rows), list(filter(None, [protocol(results)]))
    notes = [f"The quoted scores are on test and this study's on {split}, so they don't compare."]
    return _paper_table(names, rows + quoted[0].cells), notes * (split != "test") + [quoted[1]]


def published_table(results: StudyResults, split: Split) -> tuple[Table, str] | None:
    """The scores published for the study's corpus, and a note on them."""
    records = [trial.records[0] for trial in results.ranked]
    if not (published := _published(records, split)):
        return None
    names = _paper_columns(any(record.few_shot_types for record in records))
    rows: list[list[Cell]] = [
        [each["name"], "test", *map(each.get, names), f"quoted: {each['source']}"]
        for each in published["systems"]
    ]
    return _paper_table(names, rows), published["note"]


def _paper_columns(has_groups: bool) -> list[str]:
    return [name for name in _PAPER_COLUMNS if has_groups or name in ("macro_f1", "micro_f1")]


def _paper_table(names: list[str], rows: list[list[Cell]]) -> Table:
    return Table(["System", "Split", *map(_PAPER_COLUMNS.__getitem__, names), "Source"], rows)


def _published(records: list[RunRecord], split: Split) -> dict[str, Any]:
    """A corpus is known by the hash of its split, or where the lab has none, by its glossary."""
    for corpus in read_yaml(RESOURCES / "report" / "published.yaml").values():
        if all(
            record.data.get(split) in corpus.get("digests", ())
            or record.settings["data"].get("glossary") in corpus.get("glossaries", ())
            for record in records
        ):
            return corpus
    return {}


def counts_table(mentions: Mapping[str, Mapping[str, int]]) -> Table:
    """From each split's mentions by type."""
    types = sorted({name for counts in mentions.values() for name, count in counts.items() if count})
    rows: list[list[Cell]] = [
        [name, *(counts.get(name, 0) for counts in mentions.values())] for name in types
    ]
    rows.append(["All types", *(sum(counts.values()) for counts in mentions.values())])
    return Table(["Type", *(split.title() for split in mentions)], rows)


def type_table(trials: list[TrialResult], split: Split) -> Table:
    """F1 by type and trial. The counts of mentions are those of the first run that asks the most types."""
    first = max((trial.records[0] for trial in trials), key=lambda record: asked_by(record) == "all")
    by_trial = [[getattr(record, split).types for record in trial.records] for trial in trials]
    gold = {name: each.gold for name, each in getattr(first, split).types.items()}
    names = {name for seeds in by_trial for types in seeds for name, each in types.items() if each.gold}
    return Table(
        ["Type", "Group", "Train mentions", f"{split.title()} mentions", *(trial.label for trial in trials)],
        [
            [
                name,
                "few-shot" if name in first.few_shot_types else "general",
                first.train_mentions.get(name, 0),
                gold.get(name, 0),
                *(Summary.of(types[name].f1 for types in seeds if name in types) for seeds in by_trial),
            ]
            for name in sorted(names, key=lambda name: (name not in first.few_shot_types, name))
        ],
    )
