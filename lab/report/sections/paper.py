"""The tables and figures of the study file's `paper:` section, which so stay as fresh as the report."""

from lab.report.context import Report
from lab.report.paper import PAPER_FOLDER, PREVIEW, make, preview, read_paper
from lab.report.section import Section, register_section


@register_section("For the paper")
def paper(report: Report, section: Section) -> None:
    made, wanted = [], read_paper(report.study)
    for kind, name in wanted.listed():
        with report.optional(f"The paper's {kind} {name}"):
            made.append(item := make(report, kind, name))
            section.files |= {f"{PAPER_FOLDER}/{file}": content for file, content in item.files.items()}
            section.links[f"{PAPER_FOLDER}/{item.name}.tex"] = f"{item.name}.tex"
    if made:
        section.gist = "the study file's own tables and figures"
        section.link(
            f"{PAPER_FOLDER}/{PREVIEW}", "All of them in a two-column article", preview(made, wanted.language)
        )
