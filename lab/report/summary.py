"""A study's answer: a few sentences, and the one figure that shows it."""

from contextlib import suppress
from dataclasses import replace

from lab.analysis.comparison import Comparison, Standing
from lab.analysis.trials import SHOTS
from lab.errors import LabError
from lab.report.context import Report
from lab.report.limits import limits
from lab.report.section import ReportItem
from lab.report.sections import differences, gain, search, sweeps, types, wording
from lab.report.words import between, listed, score_name, written
from lab.study.results import StudyResults

_MOST_TIES_NAMED = 3


def findings(results: StudyResults | Report) -> list[str]:
    """The answer, and then its limits."""
    report = Report.of(results)
    return [*answer(report), *limits(report)]


def answer(report: Report) -> list[str]:
    """Controls are not settings, so none can win."""
    report = report.on("dev")
    if not report.real.ranked:
        return ["No setting has finished all its seeds yet, so there is nothing to rank."]
    if not report.real.leaders:
        if all(trial.predicted_nothing for trial in report.results.ranked):
            return ["No winner: every finished run predicted nothing on dev."]
        return [f"No winner: every finished setting has a dev {score_name(report.metric)} of 0."]
    if report.final_analysis:
        return [*_verdicts(report.deciding, " on fresh seeds"), search.summary(report)]
    if sweeps.is_learning_curve(report):
        return sweeps.learning_curve_summary(report)
    return [*_verdicts(report), *filter(None, [*_reasons(report), _other_families(report)])]


def answer_figure(report: Report) -> ReportItem | None:
    report = report.on("dev")
    if not report.real.leaders:
        return None
    if sweeps.is_learning_curve(report):
        item = sweeps.sweep_item(report, SHOTS)
    elif comparison := _leading_comparison(report.deciding):
        item = differences.scores_item(report.deciding, comparison)
    else:
        item = types.types_figure(replace(report, types=types.scored_types(report)[:12]))
    return item and replace(item, name="answer")


def _leading_comparison(report: Report) -> Comparison | None:
    with suppress(LabError):  # the limits then say that nothing was tested
        return differences.leading_comparison(report)
    return None


def _verdicts(report: Report, where: str = "") -> list[str]:
    best, ranked = report.real.ranked[0], report.real.ranked
    name, metric = report.style.quoted(best.label), f"dev {score_name(report.metric)}"
    score = written(best.score(report.metric), 1) + where
    if len(ranked) == 1:
        on_test = best.score(report.metric, "test")
        test = f", and {written(on_test, 1)} on test" if on_test else ""
        return [f"The only finished setting, {name}, has a {metric} of {score}{test}."]
    if not (comparison := _leading_comparison(report)):
        return [f"Of {len(ranked)} settings, {name} has the highest {metric}, {score}."]
    others = comparison.systems[1:]
    if not all(other.gap and other.gap.covers_seeds for other in others):
        return [
            f"Of {len(ranked)} settings, {name} has the highest {metric}, {score}.",
            "That is on one seed, where a better setting can't be told from a luckier run.",
        ]
    among = _among(report, comparison)
    if not comparison.worse:
        rivals = report.style.quoted(others[0].name) if len(others) == 1 else f"the {len(others)} others"
        tie = (
            f"No setting{among} is clearly best: {name} has the highest {metric}, {score}, "
            f"but is tied with {rivals}."
        )
        if len(others) == 1:
            return [tie]
        lowest = f"{report.style.quoted(others[-1].name)}, {_how_far_behind(others[-1])}"
        chance = f"which among {len(comparison.systems)} settings may be chance"
        return [tie, f"None is surely worse: the lowest, {lowest}, {chance}."]
    if not (tied := [report.style.quoted(each.name) for each in comparison.might_be_best[1:]]):
        lead = f"Use {name}: its {metric}, {score}, is clearly the highest{among}."
    else:
        ties = listed(tied) if len(tied) <= _MOST_TIES_NAMED else f"{len(tied)} others"
        lead = f"Use {name}: it has the highest {metric}{among}, {score}, though it is tied with {ties}."
    return [lead, _what_to_avoid(report, comparison.worse)]


def _among(report: Report, comparison: Comparison) -> str:
    if len(comparison.systems) == len(report.real.ranked):
        return ""
    family = report.leading_family
    return (
        f" within {report.style.quoted(family.name)}"
        if family.results.ranked[1:]
        else " among the families' best"
    )


def _how_far_behind(standing: Standing) -> str:
    assert standing.gap
    low, high = standing.gap.interval
    return f"is {abs(standing.gap.points):.1f} points behind (95% interval {between((-high, -low))})"


def _what_to_avoid(report: Report, worse: list[Standing]) -> str:
    sentence = f"Avoid {report.style.quoted(worse[-1].name)}, which {_how_far_behind(worse[-1])}"
    if len(worse) == 2:
        return f"{sentence}; {report.style.quoted(worse[0].name)} is surely worse than the best too."
    return (
        f"{sentence}; {len(worse) - 1} more are surely worse than the best." if worse[1:] else f"{sentence}."
    )


def _reasons(report: Report) -> list[str | None]:
    """What the gap that the verdict gave is made of, and unless it is sure, whether meaning matters."""
    with suppress(LabError):
        comparison, made_of = _leading_comparison(report), None
        behind = (comparison.worse or comparison.systems[2:]) if comparison else []
        if report.has_seeds and behind and (found := gain.telling_gain(report)):
            is_named = found.first == report.best.label and found.second.endswith(behind[-1].name)
            made_of = gain.summary(report, found, is_named)
        if made_of and comparison and comparison.worse:
            return [made_of]
        return [made_of, wording.meaning_summary(report)]
    return []


def _other_families(report: Report) -> str | None:
    if not (report.analysis.families[1:] and report.leading_family.results.ranked[1:]):
        return None
    with suppress(LabError):
        rival = report.analysis.overall().systems[1]
        assert rival.gap
        name, doubt = (
            report.style.quoted(rival.name),
            "" if rival.gap.is_significant else ", which may be chance",
        )
        return f"The best of the other settings, {name}, is {abs(rival.gap.points):.1f} points behind{doubt}."
    return None
