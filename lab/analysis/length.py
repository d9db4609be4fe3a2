"""How much of the gap between two wordings is only their length."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.analysis.comparison import Gap
from lab.scoring.pooling import pool_seeds
from lab.scoring.samples import Sample
from lab.scoring.significance import contrast

_MATCHED_WITHIN = 0.1  # of the difference in length
_FURTHEST_SCALE = 1.25  # a control says nothing of lengths far beyond its own


@dataclass(frozen=True)
class SizedWording:
    label: str
    pieces: float
    sample: Sample


@dataclass(frozen=True)
class LengthShare:
    """`from_length` and `rest` sum to the first wording's score minus the second's."""

    shorter: str
    longer: str
    control: str
    pieces: dict[str, float]  # of these three
    is_matched: bool  # the control is the shorter padded to the longer; if not, its cost is scaled by pieces
    from_length: Gap
    rest: Gap


def length_share(
    first: SizedWording,
    second: SizedWording,
    paddings: Sequence[tuple[SizedWording, SizedWording]],
    peers: Sequence[Sample] = (),
) -> LengthShare | None:
    """`paddings` pairs each padded control with the wording that it pads. None if none of them fits."""
    shorter, longer = sorted((first, second), key=lambda wording: wording.pieces)
    options = [
        (control, plain, (first.pieces - second.pieces) / (control.pieces - plain.pieces))
        for control, plain in paddings
        if control.pieces > plain.pieces
    ]
    if not (options := [option for option in options if abs(option[2]) <= _FURTHEST_SCALE]):
        return None
    control, plain, scale = min(
        options, key=lambda option: (option[1].label != shorter.label, abs(abs(option[2]) - 1))
    )
    is_matched = plain.label == shorter.label and abs(abs(scale) - 1) <= _MATCHED_WITHIN
    if is_matched:
        scale = round(scale)

    samples = [first.sample, second.sample, control.sample, plain.sample]
    pool = pool_seeds([*samples, *peers])
    return LengthShare(
        shorter.label,
        longer.label,
        control.label,
        {wording.label: wording.pieces for wording in (shorter, longer, control)},
        is_matched,
        from_length=Gap.of(contrast(samples, [0, 0, scale, -scale], pool)),
        rest=Gap.of(contrast(samples, [1, -1, -scale, scale], pool)),
    )
