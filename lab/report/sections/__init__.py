"""A file for each topic of the report."""

from importlib import import_module

from lab.report.section import SECTIONS, FillSection

_ANALYSES = (
    "ranking",
    "differences",
    "wording",
    "factors",
    "gain",
    "sweeps",
    "types",
    "precision_recall",
    "search",
    "agreement",
    "mix",
    "overlap",
    "mistakes",
    "attention",
    "graphs",
    "training",
)
_REFERENCE = "corpus", "questions", "paper", "provenance"


def sections_in_order() -> list[tuple[str, FillSection]]:
    """By title. Users' own come after the lab's analyses."""
    analyses, reference = (
        [import_module(f"{__name__}.{topic}").__name__ for topic in topics]
        for topics in (_ANALYSES, _REFERENCE)
    )
    places = {module: at for at, module in enumerate([*analyses, "", *reference])}
    return sorted(SECTIONS.items(), key=lambda entry: places.get(entry[1].__module__, places[""]))
