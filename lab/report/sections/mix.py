"""Whether a question of its own for each type is worth running."""

from lab.analysis.mix import FOLDS, Mix
from lab.report.context import Report
from lab.report.section import ReportItem, Section, numbered, register_section, register_table
from lab.report.table import Cell, Label, Table
from lab.report.words import between, chance, counted, listed, score_name, signed


@register_section("A question per type")
def mix(report: Report, section: Section) -> None:
    for number, group in enumerate(report.analysis.mixable if report.real.leaders else (), 1):
        with report.optional(about(group.name, "A question per type")):
            proposal, name = report.analysis.proposal(group), numbered("mix", number)
            if not proposal.yaml:
                continue
            section.gist = (
                "worth running" if proposal.mix.is_worth_running else section.gist or "no clear gain"
            )
            section.add(about(group.name, " ".join([mix_summary(proposal.mix), *mix_details(proposal.mix)])))
            section.fold(_item(report, proposal.mix, name))
            section.link(
                f"variants/{name}.yaml", about(group.name, "The variant that runs the mix"), proposal.yaml
            )


@register_table("mix")
def _first_mix(report: Report) -> ReportItem | None:
    groups = [group for group in report.analysis.mixable if report.shown(group.real)]
    return _item(report, report.analysis.proposal(groups[0]).mix, "mix") if groups else None


def _item(report: Report, found: Mix, name: str) -> ReportItem:
    caption = report.style.say(
        "Each type's F1 on all of dev, which flatters the highest. The shared wording is {wording}.",
        wording=report.style.setting(found.shared),
    )
    return ReportItem(name, mix_table(found).with_rows(report.chosen_types(found.types)), caption)


def about(name: str, line: str) -> str:
    """Said of one of a study's families, if it has several."""
    return f"{name}: {line}" if name else line


def mix_table(found: Mix) -> Table:
    rows: list[list[Cell]] = []
    for name, choice in found.types.items():
        verdict = "keep" if choice.highest == found.shared else "keep: no clear lead"
        scores: list[Cell] = [choice.shared_f1, Label(choice.highest), choice.highest_f1]
        rows.append([name, choice.mentions, *scores, "change" if choice.is_taken else verdict])
    return Table(
        ["Type", "Dev mentions", "F1 with the shared wording", "Highest wording", "Its F1", "Choice"], rows
    )


def mix_summary(found: Mix) -> str:
    gap = found.gain
    gain = (
        f"gains {signed(gap.points, 1)} points ({between(gap.interval)}, {chance(gap.p)}) of "
        f"{score_name(found.metric)} over the best single wording"
    )
    if not found.changes:
        return (
            f"A mix is not worth running: no type has a wording that is clearly better than {found.shared}."
        )
    if not gap.covers_seeds:
        return "One seed can't show whether a mix is worth running: a lucky run is lucky on every document."
    if found.is_worth_running:
        return f"A question per type is worth running: on held-out documents and seeds, a mix {gain}."
    return f"A mix is probably not worth running: on held-out documents and seeds, it {gain}."


def mix_details(found: Mix) -> list[str]:
    held_out = "documents and seeds" if found.gain.covers_seeds else "documents"
    lines = [
        f"Giving every type its highest score would seem to gain {found.tempting_gain:.1f} points, but that "
        f"counts luck too. Choosing only clear leads, and checking on other {held_out} in {FOLDS} folds, "
        f"gives {signed(found.gain.points, 1)}."
    ]
    if changes := [f"{name} takes {wording}" for name, wording in found.changes.items()]:
        lines.append(
            f"Of {counted(len(found.types), 'type')}, {listed(changes)}. Any others keep {found.shared}. The "
            "types train together, so only a run of the mix can confirm the gain, and only on test."
        )
    return lines
