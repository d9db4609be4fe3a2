"""What `import lab` gives, and what the command prints on any console."""

import json
import os
import subprocess
import sys

import pytest

import lab


def run(*arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_the_lab_loads_no_heavy_library():
    uses = "import lab, sys; lab.load_corpus, lab.train, lab.load_model, lab.register_model, lab.report"
    loaded = run("-c", f"{uses}; print(*sys.modules)").decode().split()
    assert not {"torch", "optuna", "mlflow", "matplotlib"}.intersection(loaded)


@pytest.mark.parametrize("name", lab.__all__)
def test_each_public_name_can_be_called(name):
    assert callable(getattr(lab, name))


def test_the_version_is_printed(cli):
    assert cli("--version").out == f"mrc-lab {lab.__version__}\n"


@pytest.mark.parametrize("encoding", ["cp1251", "cp1252"])
def test_json_is_utf8_and_tables_print_on_any_console(tiny_corpus, encoding):
    command = "-m", "lab", "questions", tiny_corpus, "--language", "ru", "--template", "examples"
    questions = json.loads(run(*command, "--json", PYTHONIOENCODING=encoding).decode("utf-8"))
    assert "сущности" in questions["CITY"]
    table = run(*command, PYTHONIOENCODING=encoding).decode(encoding)
    assert "сущности".encode(encoding, "backslashreplace").decode(encoding) in table
