"""What all figures share: fonts, colours, and writing them with no display."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from lab.errors import LabError
from lab.files import write_bytes
from lab.report.lettering import fit_labels

# Okabe and Ito's, for colour-blindness.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY = "#7b8794"
MARKERS = "osD^vP"
FORMATS: tuple[str, ...] = "pdf", "svg", "png"
_UNDATED: dict[str, dict[str, None]] = {  # the same runs give the same files
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "png": {},
}
# File names on Linux, Windows and macOS. matplotlib's own font has Cyrillic, but no Thai.
_THAI_FONTS = "loma", "notosansthai-regular", "garuda", "sarabun-regular", "waree", "leelawui", "tahoma"
# It warns of a fallback font with no bold, even one that no letter needs. `font_note` says what matters.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


class Chart:
    """A finished figure, which a notebook displays."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        # Laid out once, rather than again for each format.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            if fit_labels(figure):
                engine.execute(figure)
        figure.set_layout_engine(None)

    @cached_property
    def font_note(self) -> str | None:
        """What to install, if a label has characters that no font here can draw."""
        paths = (font_manager.findfont(font_manager.FontProperties(family=[name])) for name in _families())
        drawable = {code for path in paths for code in font_manager.get_font(path).get_charmap()}
        text = "".join(each.get_text() for each in self.figure.findobj(Text))
        if not (lacking := {sign for sign in text if sign.isalpha() and ord(sign) not in drawable}):
            return None
        if any("\u0e00" <= sign <= "\u0e7f" for sign in lacking):
            return "Thai shows as boxes in figures: install Loma (fonts-tlwg-loma-ttf) or Noto Sans Thai."
        return "Some letters show as boxes in figures, whose fonts cover Latin, Cyrillic, Greek and Thai."

    def render(self, format: str) -> bytes:
        data = io.BytesIO()
        with styled():
            self.figure.savefig(data, format=format, dpi=300, metadata=_UNDATED[format])
        return data.getvalue()

    def files(self, name: str) -> dict[str, bytes]:
        return {f"{name}.{format}": self.render(format) for format in FORMATS}

    def save(self, path: Path | str) -> None:
        """As PDF, SVG or PNG, by the suffix."""
        write_bytes(Path(path), [self.render(format_of(Path(path)))])

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


def format_of(path: Path) -> str:
    if (format := path.suffix[1:].lower()) not in _UNDATED:
        raise LabError(f"A figure's name must end in .pdf, .svg or .png, unlike {path}.")
    return format


@contextmanager
def styled() -> Iterator[None]:
    """Also a decorator for functions that draw. A user's matplotlibrc has no say."""
    style: dict[Any, Any] = {
        **{key: value for key, value in matplotlib.rcParamsDefault.items() if not key.startswith("backend")},
        "font.family": _families(),
        "font.size": 8,
        "axes.titlesize": 8,
        "pdf.fonttype": 42,  # embedded TrueType: publishers refuse Type 3
        "svg.fonttype": "path",
        "image.cmap": "Blues",
        "svg.hashsalt": "lab",
        "text.parse_math": False,  # a template may hold dollar signs
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#eceff3",
        "legend.frameon": False,
        "legend.fontsize": 7,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        **{
            f"{axis}tick.{key}": size
            for axis in "xy"
            for key, size in (("labelsize", 7), ("major.width", 0.6))
        },
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


@cache
def _families() -> list[str]:
    """Searched afresh, since matplotlib's cached list lacks any font installed after it was made."""
    installed = {Path(path).name.lower(): path for path in sorted(font_manager.findSystemFonts())}
    for name in _THAI_FONTS:
        if path := installed.get(f"{name}.ttf"):
            font_manager.fontManager.addfont(path)
            return ["DejaVu Sans", font_manager.get_font(path).family_name]
    return ["DejaVu Sans"]


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def line_style(number: int, **changes: Any) -> dict[str, Any]:
    """A look of its own for any number of lines."""
    turn, at = divmod(number, len(COLOURS))
    dashes = "-", "--", "-.", ":"
    return {
        "color": COLOURS[at],
        "marker": MARKERS[(at + turn) % len(MARKERS)],
        "linestyle": dashes[turn % 4],
        **changes,
    }


def widen(limits: tuple[float, float]) -> tuple[float, float]:
    """An axis of scores that spans at least 5 points, so that a gap of nothing doesn't look large."""
    low, high = limits
    margin = max(0.0, 5 - (high - low)) / 2
    return max(0, low - margin), min(100, high + margin)
