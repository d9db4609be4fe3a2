"""The built wheel works away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_makes_a_workspace_and_runs_the_demo(tmp_path, tiny_bert):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site, workspace = tmp_path / "site", tmp_path / "workspace"
    zipfile.ZipFile(next(tmp_path.glob("mrc_lab-*.whl"))).extractall(site)
    workspace.mkdir()

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=workspace, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    assert python("-c", "import lab; print(lab.__file__)").startswith(str(site))
    python("-m", "lab", "init")
    assert {each.name for each in (workspace / "studies").iterdir()} == {
        each.name for each in (ROOT / "studies").iterdir()
    }
    quick = ["--set", f"model.encoder={tiny_bert}", "--set", "model.training.epochs=1"]
    python("-m", "lab", "demo", *quick)
    status = json.loads(python("-m", "lab", "study", "status", "demo/demo.yaml", "--json", *quick))
    assert status == {"complete": 4, "running": 0, "failed": 0, "pending": 0}
    page = (workspace / "reports" / "demo" / "index.html").read_text(encoding="utf-8")
    assert "Model-written" in page.partition("<details")[0]
