"""What the gap between two wordings is made of: length, overlap with the mentions, and types."""

from lab.analysis.comparison import Gap
from lab.analysis.gain import Gain
from lab.report.chart import COLOURS, Chart, styled
from lab.report.context import Report
from lab.report.plots import gap_rows, labelled_rows
from lab.report.section import ReportItem, Section, register_figure, register_section, register_table
from lab.report.sections.wording import leading_group
from lab.report.style import COLUMN, PAGE
from lab.report.table import Cell, Label, Signed, Table
from lab.report.words import between, counted, plain, score_name

_MEASURES = {"ap": "average precision", "recall": "recall"}
_MOST_TYPES = 40


@register_section("Length, overlap and types")
def gain(report: Report, section: Section) -> None:
    for split in report.splits:
        if not (found := telling_gain(part := report.on(split))):
            return
        first, second = _names(report, found)
        section.gist = f"what the gap between {first} and {second} is made of"
        gaps = " and ".join(f"{_points(gap)} of {score_name(metric)}" for metric, gap in found.gaps.items())
        if split == "dev":
            section.add(
                f"On dev, the best wording, {first}, minus the worst, {second}, is {gaps}. "
                "Dev picked the two as its extremes, so a gap among many wordings runs high."
            )
        else:
            section.add(f"On test, the same gap is {gaps}.")
        section.add(_length(report, found), _overlap(found), _types(report, found))
        if split == "dev":
            section.add(gain_figure(part), type_gaps_figure(part))
        section.fold(gain_table(part))


def telling_gain(report: Report) -> Gain | None:
    """Of the best wording over the worst, or of a paper's first setting over its last."""
    if report.chosen is not None:
        return (
            report.analysis.gain(report.chosen[0], report.chosen[-1], report.split)
            if report.chosen[1:]
            else None
        )
    group = leading_group(report)
    pair = report.analysis.telling_pair(group) if group else None
    return report.analysis.gain(*pair, report.split) if pair else None


def summary(report: Report, found: Gain, is_named: bool) -> str | None:
    """How much of the gap is length and overlap. `is_named` if the sentence before gave that very gap."""
    shares = {}
    if length := found.length:
        shares["length"] = _share(length.from_length, "" if length.is_matched else "about ", "")
    if found.overlap and (gap := found.overlap.from_overlap):
        measure = found.overlap.measure
        unit = "" if report.metric.endswith(measure) else f" of {_MEASURES[measure]}"
        shares["overlap with the mentions"] = _share(gap, "", unit)
    if not shares:
        return None
    whole = "that gap" if is_named else "the gap between {} and {}".format(*_names(report, found))
    if found.types:
        whole += f", which shows on {found.types.wins} of {len(found.types.gaps)} types"
    parts = ", and ".join(f"{cause} accounts for {share}" for cause, share in shares.items())
    return f"Of {whole}, {parts}{'' if found.length else '; no control measured what length does'}."


def _share(gap: Gap, hedge: str, unit: str) -> str:
    if not any(gap.interval):
        return "none"
    if gap.is_significant:
        return f"{hedge}{plain(gap.points)} points{unit} ({between(gap.interval)})"
    return f"no clear part ({between(gap.interval)} points{unit})"


def _names(report: Report, found: Gain) -> tuple[str, str]:
    return report.style.quoted(found.first), report.style.quoted(found.second)


def _points(gap: Gap) -> str:
    return f"{plain(gap.points)} points ({between(gap.interval)})"


def _length(report: Report, found: Gain) -> str | None:
    if not (length := found.length):
        return None
    shorter, longer = (
        f"{report.style.quoted(label)} ({length.pieces[label]:.0f} pieces)"
        for label in (length.shorter, length.longer)
    )
    source = f"Padding {shorter} with filler to the length of {longer}"
    if not length.is_matched:
        control = report.style.quoted(length.control)
        source = f"The cost of filler in {control}, scaled to the step from {shorter} to {longer},"
    return (
        f"Length. {source} accounts for {_points(length.from_length)} of the gap, "
        f"and leaves {_points(length.rest)} to what the questions say."
    )


def _overlap(found: Gain) -> str | None:
    if not (found.overlap and (share := found.overlap.from_overlap)):
        return None
    if not any(share.interval):
        return "Overlap. Mentions that contain a word of either question account for none of the gap."
    return (
        f"Overlap. Mentions that contain a word of either question account for {_points(share)} of "
        f"{_MEASURES[found.overlap.measure]}: the gap on all mentions, less that on those with none."
    )


def _types(report: Report, found: Gain) -> str | None:
    if not (types := found.types):
        return None
    return (
        f"Types. {report.style.quoted(found.first)} wins on {types.wins} of "
        f"{counted(len(types.gaps), 'type')} and loses on {types.losses}. "
        f"With the types as the sample, the gap's interval is {between(types.interval)}. "
        f"It {'holds' if types.holds else 'is not shown to hold'} across types, documents and seeds."
    )


def _overlap_caption(report: Report, found: Gain) -> str:
    assert found.overlap
    first, second = _names(report, found)
    return report.style.say(
        "{first} minus {second} in {measure} on the same {split} mentions, by whether they contain a "
        "question's term and whether train has them, with 95% intervals.",
        first=first,
        second=second,
        measure=report.style.say(_MEASURES[found.overlap.measure]),
        split=found.split,
    )


@register_table("gain")
def gain_table(report: Report) -> ReportItem | None:
    if not ((found := telling_gain(report)) and found.overlap):
        return None
    rows: list[list[Cell]] = [
        [
            name,
            group.mentions,
            group.first,
            group.second,
            *map(Signed, (group.gap.points, *group.gap.interval)),
        ]
        for name, group in found.overlap.groups.items()
    ]
    header = ["Mentions", "Count", Label(found.first), Label(found.second), "Points", "95% low", "95% high"]
    return ReportItem(f"{found.split}-gain", Table(header, rows), _overlap_caption(report, found))


@register_figure("gain")
@styled()
def gain_figure(report: Report) -> ReportItem | None:
    if not ((found := telling_gain(report)) and found.overlap):
        return None
    gaps = {report.style.say(name): group.gap for name, group in found.overlap.groups.items()}
    return ReportItem("gain", Chart(gap_rows(gaps, report.style, PAGE)), _overlap_caption(report, found))


@register_figure("type-gaps")
@styled()
def type_gaps_figure(report: Report) -> ReportItem | None:
    if not ((found := telling_gain(report)) and found.types):
        return None
    style, gaps = report.style, found.types.gaps
    names = report.chosen_types(sorted(gaps, key=lambda name: -gaps[name]))
    if len(names) > _MOST_TYPES:
        names = names[: _MOST_TYPES // 2] + names[-_MOST_TYPES // 2 :]
    figure, [axes] = labelled_rows(
        [style.name(name) for name in names], style.inches(COLUMN), row_height=0.13
    )
    colours = [COLOURS[0] if gaps[name] >= 0 else COLOURS[1] for name in names]
    axes.barh(range(len(names)), [gaps[name] for name in names], 0.7, color=colours)
    axes.axvline(0, color="black", linewidth=0.7)
    axes.set_xlabel(style.say("Points"))
    first, second = _names(report, found)
    score = style.score(found.types.metric, found.split)
    caption = style.say("{score} by type: {first} minus {second}.", score=score, first=first, second=second)
    note = f"The {_MOST_TYPES // 2} types at each end are shown." if len(gaps) > _MOST_TYPES else ""
    return ReportItem("type-gaps", Chart(figure), caption, note)
