"""What a reader must know before relying on a study's answer."""

from collections.abc import Iterator
from contextlib import suppress

from lab.analysis.trials import control_kind
from lab.errors import LabError
from lab.report.context import Report
from lab.report.protocol import departures
from lab.report.sections import corpus, precision_recall
from lab.report.words import counted, written


def limits(report: Report) -> list[str]:
    report = report.on("dev")
    lines = list(unfinished(report))
    if report.real.leaders:
        lines += [*corpus.warnings(report), *_comparability(report), *_doubts(report), _selection(report)]
        lines += _few_shot_budget(report)
    elif report.real.ranked:
        lines.append("Train for more epochs, or at another learning rate.")
    if phrases := departures(report):
        lines.append(f"The scores don't compare with those of full training: {'; '.join(phrases)}.")
    return lines


def unfinished(report: Report) -> Iterator[str]:
    if report.is_outdated:
        yield (
            "These are the runs that the study last ran. Its data, questions or model have changed since, "
            "so running it again would train new ones."
        )
    counts = report.results.counts()
    missing = [f"{counts[state]} {state}" for state in ("running", "failed", "pending") if counts[state]]
    if missing:
        yield (
            f"The study is unfinished: of {counted(sum(counts.values()), 'run')}, {', '.join(missing)}. "
            "A setting is ranked once all its seeds are complete."
        )


def _comparability(report: Report) -> Iterator[str]:
    if report.analysis.differs_in("dev"):
        yield "The settings were scored on different dev sets, so their scores don't compare directly."
    if report.real.ranked[1:]:
        try:
            report.analysis.overall()
        except LabError:
            between = " between the families" if report.analysis.families[1:] else ""
            yield f"The gaps{between} could not be tested, so they may be chance."
    records = [record for trial in report.real.ranked for record in trial.records]
    origins = {(record.trunk, record.trunk_weights) for record in records if record.trunk_weights}
    if len(origins) > len(dict(origins)):
        yield "A trunk was trained more than once, so runs that name it began from different weights."


def _doubts(report: Report) -> Iterator[str]:
    if pruned := sum(trial.is_pruned for trial in report.results.trials):
        yield f"The pruner stopped {counted(pruned, 'setting')} early, which may only be slow to learn."
    with suppress(LabError):
        if (found := report.analysis.disagreement()) and found.disagree:
            yield precision_recall.disagreement_summary(report, found)
    if control_kind(top := report.results.ranked[0]):
        score = written(top.score(report.metric), 1)
        yield (
            f"No setting scores above {report.style.quoted(top.label)}, at {score}. "
            "Its questions are altered on purpose, so it is no setting to use."
        )
    records = [record for trial in report.real.ranked for record in trial.records]
    if silent := sum(not record.dev.predicted for record in records):
        yield f"{counted(silent, 'run')} of {len(records)} predicted nothing on dev."
    models = [report.settings(trial).model for trial in report.trials]
    if any(getattr(model, "one_way_attention", False) for model in models):
        yield "With one-way attention the question doesn't attend to the text, unlike in the paper's reader."
    if any(getattr(model, "screen", 0) for model in models):
        yield (
            "A screen chose which sentences each type was asked of. "
            "It caps recall, and spares a poor wording some false hits."
        )
    if any(getattr(record.model, "prototype_weight", 0) for record in records):
        yield (
            "A span's resemblance to the training mentions added to its confidence. That reads no question, "
            "so it narrows the gaps between wordings; model.prototype_weight: 0 leaves the question alone."
        )
    if any(record.teacher for record in records):
        yield "Self-training also learnt from unannotated texts, as a teacher run labelled them."


def _selection(report: Report) -> str:
    best = report.best
    chosen = ["the best epoch"] if any(record.history[1:] for record in best.records) else []
    if report.real.trials[1:]:
        chosen.append("the winner")
    flattery = f"Dev chose {' and '.join(chosen)}, so its scores run high. " if chosen else ""
    if test := best.score(report.metric, "test"):
        name = report.style.quoted(best.label)
        return f"{flattery}On test, which chose nothing, {name} scores {written(test, 1)}."
    return f"{flattery}Test was not scored."


def _few_shot_budget(report: Report) -> Iterator[str]:
    records = report.best.repeats[0].records
    few_shot = [(record, name) for record in records for name in record.few_shot_types]
    train = sum(record.train_mentions.get(name, 0) for record, name in few_shot)
    dev = sum(record.dev.types[name].gold for record, name in few_shot if name in record.dev.types)
    if dev > train and records[0].train_mentions:
        yield (
            f"Dev holds more few-shot labels than train ({dev:,} against {train:,}), "
            "so choosing on it uses labels beyond the few-shot budget."
        )
