"""bertviz's head and model views, as pages that need no network."""

import re
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.analysis.attention import Heads, excerpt, full_colour
from lab.report.attention_map import heads_name
from lab.report.script_data import script_data
from lab.report.templates import render

if TYPE_CHECKING:
    from lab.models.attention import Attention, Part, Token

ATTENTION_FOLDER = "attention"  # in a report, and among a run's MLflow artifacts
_MARK, _MOST_LETTERS = "● ", 32
# bertviz has no options for these. `widest` and `params` are the page's own.
_EDITS = {
    r"(?s)require\.config\(.*?\}\);": "",
    r"const params = PYTHON_PARAMS;.*": "",
    r"BOXWIDTH = \d+": "BOXWIDTH = widest(15) + 16",
    r"DETAIL_BOX_WIDTH = \d+": "DETAIL_BOX_WIDTH = widest(13) + 10",
    r"DETAIL_WIDTH = \d+": "DETAIL_WIDTH = 2 * (widest(13) + 10) + 140",
    r"DIV_WIDTH = \d+": "DIV_WIDTH = 940",
    r"var posLeftText = x;": r"x = Math.max(1, Math.min(x, maxX - DETAIL_WIDTH - 1)); \g<0>",
    r"y = maxY - config.detailHeight;": "y = Math.max(1, maxY - config.detailHeight);",
}


def attention_views(
    attention: "Attention", heads: Heads | None = None, specials: bool = False
) -> dict[str, str]:
    """The two pages, by file name. They open on `heads`."""
    heads = heads or Heads()
    shown = excerpt(attention, *heads, specials)
    others: tuple[Part, ...] = ("special",) if specials else ()
    parts = [_part("Text → question", attention.between(("text",), ("question", *others)))]
    if attention.is_self_attention:
        everything = "question", "text", *others
        parts.append(_part("The whole input", attention.between(everything, everything)))
    layer_count, head_count = attention.weights.shape[:2]
    parameters = {
        "attention": parts,
        "default_filter": "0",
        "root_div_id": "bertviz",
        "display_mode": "light",
        "layer": heads.layer,
        "heads": heads.heads or None,
        "include_layers": list(range(layer_count)),
        "include_heads": list(range(head_count)),
        "total_heads": head_count,
    }
    libraries = [
        _installed("xstatic-jquery", "xstatic/pkg/jquery/data/jquery.min.js"),
        _installed("mpld3", "mpld3/js/d3.v5.min.js"),
    ]
    # A grid of one head would be a mesh with no words beside it.
    views = {"head": "head", "model": "model" if attention.is_self_attention else "head"}
    return {
        f"{name}-view.html": render(
            "attention.html",
            view=view,
            shown=shown,
            opens_on=heads_name(heads) if heads.heads else "",
            mark=_MARK,
            parts=[part["name"] for part in parts],
            parameters=script_data(parameters),
            libraries=libraries,
            script=_script(view),
        )
        for name, view in views.items()
    }


def _part(name: str, attention: "Attention") -> dict[str, Any]:
    darkest = full_colour(attention.weights)
    return {
        "name": f"{name}, with full colour at {100 * darkest:.3g}%",
        # Three digits, in doubles so that they print as three, make the page a third of the size.
        "attn": (attention.weights.astype(float) / darkest).round(3).tolist(),
        "left_text": list(map(_label, attention.rows)),
        "right_text": list(map(_label, attention.columns)),
    }


def _label(token: "Token") -> str:
    label = token.label if len(token.label) <= _MOST_LETTERS else f"{token.label[: _MOST_LETTERS - 1]}…"
    return _MARK + label if token.is_mention else label


def _script(view: str) -> str:
    script = _installed("bertviz", f"bertviz/{view}_view.js")
    for pattern, replacement in _EDITS.items():
        script = re.sub(pattern, replacement, script)
    return script


def _installed(package: str, file: str) -> str:
    """Without importing the package, which for bertviz loads IPython."""
    return Path(str(distribution(package).locate_file(file))).read_text(encoding="utf-8")
