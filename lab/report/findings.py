"""What a study's results do and don't show, in words."""

from contextlib import suppress

from lab.analysis.comparison import Comparison
from lab.analysis.families import rival_groups
from lab.analysis.study import StudyAnalysis
from lab.analysis.trials import control_kind
from lab.errors import LabError
from lab.report.names import MOST_LISTED, SCORE_NAMES, counted, listed, signed, written
from lab.report.protocol import protocol
from lab.report.question_findings import about, agreement_summary, mix_summary, wording_summary
from lab.scoring.significance import ALPHA
from lab.study.results import StudyResults, TrialResult, objective_of

_MOST_ANSWERS = 4  # of one kind; the report's sections have the rest


def findings(results: StudyResults) -> list[str]:
    """The finding in a sentence, the protocol unless it is plain, what the wording did, and the limits."""
    evidence = StudyAnalysis(results)
    return [headline(evidence), *filter(None, [protocol(results)]), *answers(evidence), *caveats(evidence)]


def headline(evidence: StudyAnalysis) -> str:
    """Controls are not settings, so none can win."""
    if final := evidence.results.final:
        return f"On fresh seeds: {headline(StudyAnalysis(final))}"
    study, ranked, leaders = evidence.real.study, evidence.real.ranked, evidence.real.leaders
    name = f"dev {SCORE_NAMES[study.objective]}"
    if not ranked:
        return "No setting has finished all its seeds yet, so there is nothing to rank."
    if not leaders:
        if all(trial.predicted_nothing for trial in evidence.results.ranked):
            return "No winner: every finished run predicted nothing on dev."
        return f"No winner: every finished setting has a {name} of 0."
    best, score = leaders[0], leaders[0].score(study.objective)
    if len(ranked) == 1:
        return f"The only finished setting, {best.label}, has a {name} of {written(score)}."
    if len(leaders) > 1:
        mean = objective_of(study, best)
        return f"{len(leaders)} of {len(ranked)} settings tie for the highest {name}, {mean:.2f}."
    shown = written(score) + _strength(evidence)
    return f"Of {len(ranked)} settings, {best.label} has the highest {name}: {shown}."


def _strength(evidence: StudyAnalysis) -> str:
    """Against its own family, or if it is alone there, against the best of the others."""
    family = next(each for each in evidence.families if each.results.ranked[0] is evidence.real.ranked[0])
    has_rivals = len(family.results.ranked) > 1
    try:
        comparison = evidence.within(family) if has_rivals else evidence.overall()
    except LabError:  # the caveats then say that nothing was tested
        return ""
    gaps = [each.gap for each in comparison.systems if each.gap]
    where = "" if not family.name else f" within {family.name}" if has_rivals else " among each family's best"
    where *= len(comparison.systems) < len(evidence.real.ranked)
    if not all(gap.covers_seeds for gap in gaps):
        return ", on a single seed"
    if not (close := sum(not gap.is_significant for gap in gaps)):
        return f", significantly ahead of the rest{where}"
    if close == len(gaps):
        return f", but no other setting{where} can be told apart from it"
    return f", but {counted(close, 'other')}{where} can't be told apart from it"


def answers(evidence: StudyAnalysis) -> list[str]:
    """On the wording. The report's sections say why, where one can't be given."""
    lines: list[str] = []
    if not evidence.real.leaders:
        return lines
    controlled = [each for each in evidence.groups if each.controls]
    for group in controlled[:_MOST_ANSWERS]:
        with suppress(LabError):
            if (effect := evidence.effect(group)).controls or effect.variation:
                lines.append(about(group.name, wording_summary(effect)))
    if more := len(controlled[_MOST_ANSWERS:]):
        lines.append(f"The report's section on the wording tests {counted(more, 'more group')}.")
    for pair in rival_groups(evidence.groups)[:_MOST_ANSWERS]:
        with suppress(LabError):
            lines.append(agreement_summary(evidence.agreement(*pair)))
    for group in evidence.mixable:
        with suppress(LabError):
            if (mix := evidence.proposal(group).mix).is_worth_running:
                lines.append(about(group.name, mix_summary(mix)))
    return lines


def caveats(evidence: StudyAnalysis) -> list[str]:
    results, counts = evidence.real, evidence.results.counts()
    pruned, lines = counts.pop("pruned", 0), []
    if results.final:
        lines.append(
            "What follows is of the search, whose own seeds chose the finalists and so flatter them."
        )
    if results.leaders and len(results.ranked) > 1:
        try:
            lines += verdicts(evidence.overall())
        except LabError:
            between = " between the families" * (len(evidence.families) > 1)
            lines.append(f"The gaps{between} could not be tested, so they may be chance.")
    if missing := [f"{count} {state}" for state, count in counts.items() if count and state != "complete"]:
        total = sum(counts.values()) + pruned
        lines.append(
            f"The study is unfinished: of {counted(total, 'run')}, {', '.join(missing)}. "
            "A setting is ranked once all its seeds are complete."
        )
    if pruned:
        stopped = counted(sum(trial.is_pruned for trial in results.trials), "setting")
        lines.append(
            f"The pruner stopped {stopped} early. Those are not ranked, and may only be slow to learn."
        )
    if not results.leaders:
        return lines + (["Train for more epochs, or at another learning rate."] if results.ranked else [])
    if control_kind(top := evidence.results.ranked[0]):
        lines.append(
            f"No setting scores above {top.label}, at {written(top.score(results.study.objective))}. Its "
            "questions are spoilt on purpose, so it is no setting to use."
        )
    records = [record for trial in results.ranked for record in trial.records]
    if silent := sum(not record.dev.predicted for record in records):
        lines.append(f"{counted(silent, 'run')} of {len(records)} predicted nothing on dev.")
    if any(record.settings["model"].get("self_training") for record in records):
        lines.append("Self-training also learnt from unannotated texts, as a teacher run labelled them.")
    origins = {(record.trunk, record.trunk_weights) for record in records if record.trunk_weights}
    if len(origins) > len(dict(origins)):
        lines.append("A trunk was trained more than once, so runs that name it began from different weights.")
    if evidence.differs_in("dev"):
        lines.append(
            "The settings were scored on different dev sets, so their scores don't compare directly."
        )
    return [*lines, _selection(results), *_few_shot_budget(results.leaders[0])]


def verdicts(comparison: Comparison) -> list[str]:
    """Which systems can't be told apart from the best, and how many seeds that would take."""
    best, gaps = comparison.systems[0], [(each.name, each.gap) for each in comparison.systems if each.gap]
    if not any(each.mean for each in comparison.systems):
        return [f"No winner: every system has a {SCORE_NAMES[comparison.metric]} of 0."]
    groups: dict[str, list[str]] = {}
    for name, gap in gaps:
        side = "behind" if gap.points < 0 else "ahead of"
        if not gap.is_significant:
            verdict = f"Can't be told apart from the best ({best.name})"
        elif gap.covers_seeds:
            verdict = f"Significantly {side} the best ({best.name})"
        else:
            verdict = (
                f"As trained on this seed, {side} the best ({best.name}) by more than the choice of "
                "documents explains"
            )
        groups.setdefault(verdict, []).append(f"{name} ({signed(gap.points)})")
    lines = [
        f"{verdict}: {f'all {len(gaps)} others' if len(names) == len(gaps) > MOST_LISTED else listed(names)}."
        for verdict, names in groups.items()
    ]
    if any(not gap.covers_seeds for _, gap in gaps):
        lines.insert(
            0,
            "With one seed, a better setting can't be told from a luckier run: add seeds before relying on "
            "the order.",
        )
    return lines


def method(comparison: Comparison) -> str:
    """How the intervals and tests were made."""
    has_seeds = all(len(each.scores) > 1 for each in comparison.systems)
    seeds = (
        " and the spread of the seeds" if has_seeds else ". That of a single run leaves out the seed's luck"
    )
    documents = f"{comparison.documents:,} {comparison.split} documents"
    text = f"Intervals are at 95%, from a jackknife over the {documents}{seeds}."
    if comparison.pairs:
        text += f" Gaps are paired. Their p is corrected and judged at {ALPHA}, but their intervals are not."
    return text


def _selection(results: StudyResults) -> str:
    has_epochs = any(record.history[1:] for record in results.leaders[0].records)
    has_rivals = len(results.trials) > 1
    chosen = " and ".join(["the best epoch"] * has_epochs + ["the order"] * has_rivals)
    flattery = f"Dev chose {chosen}, so its scores run high" if chosen else "Dev had nothing to choose"
    if test := results.leaders[0].score(results.study.objective, "test"):
        return f"{flattery}. On test, which chose nothing, {results.leaders[0].label} scores {written(test)}."
    return f"{flattery}. Test was not scored."


def _few_shot_budget(trial: TrialResult) -> list[str]:
    record = trial.records[0]
    train = sum(record.train_mentions.get(name, 0) for name in record.few_shot_types)
    dev = sum(each.gold for name, each in record.dev.types.items() if name in record.few_shot_types)
    if dev <= train or not record.train_mentions:
        return []
    return [
        f"Dev holds more few-shot labels than train ({dev} against {train}), "
        "so choosing on it uses labels beyond the few-shot budget."
    ]
