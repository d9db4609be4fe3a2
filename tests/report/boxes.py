"""What is wrong with a figure's texts, judged from their boxes as they are drawn."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from lab.report.chart import styled

SMALLEST = 6  # points
_SLACK = 1  # in pixels, since a line's box has room above and below its letters


def drawn_texts(chart):
    """Each with its box."""
    texts, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts.append((text, Text.get_window_extent(text, renderer).padded(-_SLACK)))

    with styled(), patch.object(Text, "draw", record):
        FigureCanvasAgg(chart.figure).draw()
    return texts


def text_faults(chart):
    texts, page = drawn_texts(chart), chart.figure.bbox
    faults = [f"too small: {text.get_text()!r}" for text, _ in texts if text.get_fontsize() < SMALLEST]
    for text, box in texts:
        if not (page.contains(*box.min) and page.contains(*box.max)):
            faults.append(f"clipped: {text.get_text()!r}")
    for (first, ours), (second, theirs) in combinations(texts, 2):
        if ours.overlaps(theirs):
            faults.append(f"overprinted: {first.get_text()!r} and {second.get_text()!r}")
    return faults
