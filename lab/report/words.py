"""How numbers, scores and lists are written for a reader."""

import re
from collections.abc import Sequence

from lab.study.results import Summary

MOST_LISTED = 4


def score_name(metric: str) -> str:
    """`few_shot_macro_f1` as `few-shot macro F1`. A user's own metric is written in the same way."""
    words = metric.replace("few_shot", "few-shot").split("_")
    return " ".join(word.upper() if word in ("f1", "ap") else word for word in words)


def written(score: Summary | None, digits: int = 2) -> str:
    """`71.20 ± 0.85`, without the spread for one seed, and a dash where there is no such score."""
    if score is None:
        return "–"
    return f"{score.mean:.{digits}f}" + ("" if score.spread is None else f" ± {score.spread:.{digits}f}")


def signed(number: float, digits: int = 2) -> str:
    """What rounds to zero has no sign."""
    if not round(number, digits):
        return f"{0:.{digits}f}"
    return f"{number:+.{digits}f}".replace("-", "−")


def plain(number: float, digits: int = 1) -> str:
    """With a minus where it needs one, but no plus."""
    return signed(number, digits).removeprefix("+")


def between(interval: tuple[float, float]) -> str:
    return f"{plain(interval[0])} to {plain(interval[1])}"


def chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = MOST_LISTED) -> str:
    """`a, b and c`, with semicolons where the items have commas of their own."""
    shown = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    separator = "; " if any("," in item for item in shown) else ", "
    return " and ".join(filter(None, [separator.join(shown[:-1]), *shown[-1:]]))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves `F1` as it is."""
    return text[:1].upper() + text[1:]


def one_line(text: str) -> str:
    """Without line breaks and control characters, which LaTeX, Markdown and SVG can't hold in a label."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())
