"""How much of the gap between two wordings is only their length."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.analysis.comparison import Gap
from lab.scoring.pooling import pool_seeds
from lab.scoring.samples import Sample
from lab.scoring.significance import contrast

_MATCHED_WITHIN = 0.1  # of the difference in length
_LEAST_COVERED = 1 / 3  # of the difference in length; a control that adds less says too little of it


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
    difference = longer.pieces - shorter.pieces

    def misfit(padding: tuple[SizedWording, SizedWording]) -> tuple[bool, float]:
        control, plain = padding
        return plain.label != shorter.label, abs(control.pieces - longer.pieces)

    usable = [
        (control, plain)
        for control, plain in paddings
        if control.pieces - plain.pieces > _LEAST_COVERED * difference
    ]
    if not usable:
        return None
    control, plain = min(usable, key=misfit)
    scale = (first.pieces - second.pieces) / (control.pieces - plain.pieces)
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
