"""Compiling a paper's items in a two-column article."""

import re
import subprocess

from lab.report.folder import write_files
from lab.report.paper import preview


def check_compiles(items, folder):
    files = {name: content for item in items for name, content in item.files.items()}
    assert not any(
        re.search("resizebox|scalebox|width=", text) for name, text in files.items() if name.endswith(".tex")
    )
    write_files(folder, files | {"preview.tex": preview(items)})
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "preview.tex"]
    compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-2000:]
    assert not re.findall(r"Overfull.*|Float too large.*", compiled.stdout)
