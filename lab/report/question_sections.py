"""The report's sections on the wordings: their controls, two variants' orders of them, and a mix."""

from lab.analysis.families import rival_groups
from lab.report import question_exhibits as exhibits
from lab.report import question_findings as words
from lab.report.draft import Draft, numbered
from lab.report.tables import scored_splits

_MIX = "A question per type"


def wording(draft: Draft) -> None:
    evidence, section = draft.evidence, draft.section("Does the wording matter?")
    groups = [each for each in evidence.groups if each.controls]
    tested = {control.label for each in groups for control in each.controls if each.counterpart(control)}
    real = {each.label for each in draft.real.ranked}
    if untested := [each.label for each in draft.results.ranked if each.label not in real | tested]:
        draft.left_out.append(
            f"Tests of {'; '.join(untested)}. No finished setting differs from them in the control alone."
        )
    for split in scored_splits(draft.results):
        effects = {}
        for group in groups:
            with draft.optional(words.about(group.name, f"Whether the wording mattered on {split}")):
                if (effect := evidence.effect(group, split)).controls or effect.variation:
                    effects[group.name] = effect
        if not effects:
            continue
        for name, effect in effects.items():
            if split == "test":
                section.lead.append("On test: " + words.about(name, words.wording_summary(effect)))
            else:
                section.lead += [words.about(name, line) for line in words.wording_details(effect)]
        prefix = "test-" * (split == "test")
        caption = (
            f"{split.title()} {draft.objective} for each wording and, beneath the line, the controls. The "
            "intervals hold what a seed or a document does to all alike, which the paired tests leave out."
        )
        if len(effects) > exhibits.MOST_PANELS:
            caption += f" The first {exhibits.MOST_PANELS} of {len(effects)} groups are drawn."
        section.add(f"{prefix}wording", exhibits.wording_figure(effects), caption)
        caption = (
            f"Paired tests on {split}, over documents and seeds. Each group's p-values are corrected by "
            "Holm's method for its own tests. The real wordings are tested as one set, which can show that "
            "they differ where no single pair does."
        )
        section.add(f"{prefix}wording", exhibits.wording_table(effects), caption)


def agreement(draft: Draft) -> None:
    section = draft.section("Do the variants rank the wordings alike?")
    for number, pair in enumerate(rival_groups(draft.evidence.groups)[: exhibits.MOST_PANELS], 1):
        with draft.optional(f"Whether {pair[0].name} and {pair[1].name} rank the wordings alike"):
            found, name = draft.evidence.agreement(*pair), numbered("agreement", number)
            section.lead.append(words.agreement_summary(found))
            caption = (
                "Each wording's mean over seeds under both variants, with Spearman's ρ and its approximate "
                "95% interval. The interval and the test count the wordings as independent, though those "
                "of one template are akin."
            )
            section.add(name, exhibits.agreement_figure(found), caption)
            section.add(name, exhibits.agreement_table(found), "The figure's points.", is_folded=True)


def mix(draft: Draft) -> None:
    for number, group in enumerate(draft.evidence.mixable, 1):
        with draft.optional(words.about(group.name, "A question per type")):
            proposal, name = draft.evidence.proposal(group), numbered("mix", number)
            if not any(each.title == _MIX for each in draft.sections):
                section = draft.section(_MIX)
            if group.name:
                section = draft.section(group.name, is_part=True)
            section.lead += [words.mix_summary(proposal.mix), *words.mix_details(proposal.mix)]
            caption = (
                f"Each type's F1 on all of dev, which flatters the highest. Shared: {proposal.mix.shared}."
            )
            section.add(name, exhibits.mix_table(proposal.mix), caption, len(proposal.mix.types) > 10)
            if proposal.yaml:
                draft.pages[f"{name}.yaml"] = section.listing = proposal.yaml
                section.links[f"{name}.yaml"] = "To run the mix, add this to the study's variants"
