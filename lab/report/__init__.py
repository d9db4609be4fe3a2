"""Figures, tables and pages: this package only orders, rounds and draws what `lab.analysis` computes.

Calling the package, as in `lab.report("studies/mine.yaml")`, writes a study's report.
"""

import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.report.section import register_section
    from lab.study.file import Study
    from lab.study.results import StudyResults

__all__ = ["register_section"]


class _CallablePackage(ModuleType):
    def __call__(
        self, study: "StudyResults | Study | Path | str", with_text: bool = True, with_files: bool = True
    ) -> Path:
        """Write the report of a study, its file or its results, and give the path of its page."""
        from lab.report.context import Report
        from lab.report.page import write_report
        from lab.study.file import Study, read_study
        from lab.workspace import Workspace

        if isinstance(study, Path | str):
            study = read_study(Path(study))
        results = Report.read(study, Workspace.find()) if isinstance(study, Study) else study
        return write_report(results, with_text, with_files)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from lab.report import section  # only now, since it loads matplotlib

    return getattr(section, name)


sys.modules[__name__].__class__ = _CallablePackage
