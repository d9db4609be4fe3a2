"""Whether the wording mattered, whether two variants agree on it, and whether a mix is worth running."""

from collections.abc import Sequence

from lab.analysis.comparison import Gap
from lab.analysis.mix import FOLDS, Mix
from lab.analysis.study import Agreement
from lab.analysis.wording import ControlTest, Variation, WordingEffect
from lab.report.names import SCORE_NAMES, chance, counted, listed, signed


def about(name: str, line: str) -> str:
    """Said of one of a study's families, if it has several."""
    return f"{name}: {line}" if name else line


def wording_summary(effect: WordingEffect) -> str:
    parts = [_control_verdict(each) for each in effect.controls]
    if variation := effect.variation:
        verdict = "differ as a set" if variation.is_significant else "can't be told apart"
        parts.append(f"the {len(effect.wordings)} real wordings {verdict}")
    helps = {each.kind for each in effect.controls if each.gap.is_significant and each.gap.points > 0}
    if not effect.covers_seeds:
        lead = "One seed can't show whether the wording matters. As trained"
    elif variation and variation.is_significant:
        lead = "The wording matters"
    elif "swapped" in helps:
        lead = "The meaning matters" + (", but no choice of wording was shown to" if variation else "")
    else:
        lead = "Nothing shows that the wording matters"
    return f"{lead}: {'; '.join(parts)}."


def _control_verdict(test: ControlTest) -> str:
    side = "lower" if test.gap.points >= 0 else "higher"
    doubt = "" if test.gap.is_significant else ", which may be chance"
    return f"{test.kind} questions score {abs(test.gap.points):.1f} points {side}{doubt}"


def wording_details(effect: WordingEffect) -> list[str]:
    lines = [_control_details(each) for each in effect.controls]
    return lines + ([_variation_details(effect.variation, len(effect.wordings))] if effect.variation else [])


def _control_details(test: ControlTest) -> str:
    is_swapped, gap = test.kind == "swapped", test.gap
    question = "Does the meaning matter?" if is_swapped else "Does having a question matter?"
    if not gap.is_significant:
        answer = "Not shown"
    elif not gap.covers_seeds:
        answer = "These trained models differ"
    else:
        answer = "Yes" if gap.points > 0 else "The control is ahead"
    other = "the same questions swapped between types" if is_swapped else "empty questions"
    line = f"{question} {answer}. {test.against} minus {other} is {_gap(gap)}."
    if is_swapped:
        return line
    return f"{line} An empty question can't even tell the types apart, so this says nothing of meaning."


def _variation_details(variation: Variation, wordings: int) -> str:
    return (
        f"Do the {wordings} real wordings differ? {'Yes' if variation.is_significant else 'Not shown'}. "
        f"Their means span {variation.range:.2f} points, with a standard deviation of "
        f"{variation.deviation:.2f} where chance alone would give about {variation.by_chance:.2f} "
        f"({chance(variation.p)})."
    )


def _gap(gap: Gap) -> str:
    low, high = map(signed, gap.interval)
    return f"{signed(gap.points)} points (95% interval {low} to {high}, {chance(gap.p)})"


def agreement_summary(agreement: Agreement) -> str:
    found, (first, second) = agreement.concordance, agreement.names
    wordings = f"the {len(found.wordings)} wordings"
    if not found.is_significant:
        verdict = f"Nothing shows that {first} and {second} rank {wordings} alike"
    else:
        order = "in a similar order" if found.correlation > 0 else "in opposite orders"
        verdict = f"Both {first} and {second} tried {wordings}, and rank them {order}"
    low, high = map(signed, found.interval)
    line = f"{verdict}: Spearman's ρ is {signed(found.correlation)} ({low} to {high}, {chance(found.p)})."
    noisy = [
        name
        for name, effect in zip(agreement.names, agreement.effects, strict=True)
        if not (effect.covers_seeds and effect.variation and effect.variation.is_significant)
    ]
    return line + (f" The order under {' and '.join(noisy)} may be mere noise." if noisy else "")


def mix_summary(mix: Mix) -> str:
    gain = f"gains {_gap(mix.gain)} of {SCORE_NAMES[mix.metric]} over the best single wording"
    if not mix.changes:
        return f"A mix is not worth running: no type has a wording that is clearly better than {mix.shared}."
    if not mix.gain.covers_seeds:
        return "One seed can't show whether a mix is worth running: a lucky run is lucky on every document."
    if mix.is_worth_running:
        return f"A question per type is worth running: on held-out documents and seeds, a mix {gain}."
    return f"A mix is probably not worth running: on held-out documents and seeds, it {gain}."


def mix_details(mix: Mix) -> Sequence[str]:
    changes = [f"{name} takes {wording}" for name, wording in mix.changes.items()]
    held_out = "documents and seeds" if mix.gain.covers_seeds else "documents"
    lines = [
        f"Giving every type its highest score would seem to gain {mix.tempting_gain:.2f} points, but that "
        f"counts luck too. Choosing only clear leads, and checking on other {held_out} in {FOLDS} folds, "
        f"gives {signed(mix.gain.points)}."
    ]
    if changes:
        lines.append(
            f"Of {counted(len(mix.types), 'type')}, {listed(changes)}. Any others keep {mix.shared}. The "
            "types train together, so only a run of the mix can confirm the gain, and only on test."
        )
    return lines
