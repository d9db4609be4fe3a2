"""The commands, with a tiny encoder that really trains."""

import json
import multiprocessing
import subprocess
import sys
import time

from lab.files import RESOURCES
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.runner import run_study
from tests.study.helpers import DROPOUT, TEMPLATE, N, write_study

# `lab study run`, but the third run hangs after its first epoch, where the test kills it.
HANGING = """
import pathlib, time
from lab.cli.main import main
from lab.runs import execution
execute, plans = execution.execute, []
def hanging(plan, runs, progress, on_epoch, **options):
    plans.append(plan)
    def hang(epoch):
        on_epoch(epoch)
        pathlib.Path("hung").touch()
        time.sleep(600)
    return execute(plan, runs, progress, hang if len(plans) == 3 else on_epoch)
execution.execute = hanging
main()
"""


def test_a_killed_study_that_grew_completes_every_cell_once(workspace, tiny_bert, cli, mlflow_tree):
    def status():
        return json.loads(cli("study", "status", path, "--json").out)

    search = {TEMPLATE: ["examples", "components"], N: [1, 2, 3]}
    path = write_study(workspace.root, encoder=tiny_bert, search=search)
    with subprocess.Popen([sys.executable, "-c", HANGING, "study", "run", path]) as process:
        try:
            while not (workspace.root / "hung").exists():
                assert process.poll() is None
                time.sleep(0.05)
            assert status() == {"complete": 2, "running": 1, "failed": 0, "pending": 3}
        finally:
            process.kill()
    assert status() == {"complete": 2, "running": 0, "failed": 0, "pending": 4}
    finished = {file: file.read_bytes() for file in workspace.runs.glob("*/run.json")}

    search[TEMPLATE].append("keyword")
    write_study(workspace.root, encoder=tiny_bert, search=search)
    plan = cli("study", "plan", path).out
    assert "Distinct runs: 7, of which 2 complete" in plan and "The rest will take about" in plan
    result = cli("study", "run", path)
    assert result.code == 0 and "Dev micro F1" in result.out and "template=keyword" in result.out
    assert status() == {"complete": 7, "running": 0, "failed": 0, "pending": 0}
    assert all(file.read_bytes() == content for file, content in finished.items())
    tree = mlflow_tree(workspace)
    assert (len(tree.trials), len(tree.seeds), tree.statuses) == (7, 7, {"FINISHED"})
    assert {len(tree.client.get_metric_history(run.info.run_id, "curves/loss")) for run in tree.seeds} == {2}


def test_two_workers_share_one_parent_and_outlive_a_dead_one(workspace, tiny_bert, mlflow_tree):
    search = {DROPOUT: {"low": 0, "high": 0.5}}
    path = write_study(workspace.root, encoder=tiny_bert, search=search, sampler={"kind": "tpe", "trials": 4})
    study, seen = read_study(path), set()

    def kill_a_worker_once(activity, done):
        children = multiprocessing.active_children()
        if children and not seen:  # it has been handed its first run, and is still starting
            children[0].kill()
        seen.update(children)

    results = run_study(study, workspace, workers=2, progress=kill_a_worker_once)
    assert len(seen) >= 2 and not multiprocessing.active_children()
    [failure] = [run.failure for trial in results.trials for run in trial.runs if run.failure]
    assert "worker process died" in failure and results.counts()["complete"] == 3
    run_study(study, workspace)
    assert read_results(study, workspace).counts() == {"complete": 4, "running": 0, "failed": 0, "pending": 0}
    tree = mlflow_tree(workspace)
    assert (len(tree.trials), tree.statuses) == (4, {"FINISHED"})


def test_status_and_report_import_no_heavy_library(scripted, workspace):
    scripted.run(search={N: {"low": 1, "high": 3}}, sampler={"kind": "tpe", "trials": 1})
    heavy = "print('heavy:', sys.modules.keys() & {'torch', 'optuna', 'mlflow'})"
    report = f"import atexit, sys; atexit.register(lambda: {heavy})"
    command = [sys.executable, "-c", f"{report}; from lab.cli.main import main; main()"]
    for arguments, expected in ((["study", "status"], "1 complete"), (["report"], "index.html")):
        out = subprocess.check_output([*command, *arguments, "trial.yaml"], cwd=workspace.root, text=True)
        assert expected in out and "heavy: set()" in out


def test_init_makes_a_workspace_and_overwrites_nothing(cli, tmp_path):
    assert cli("init", "new").code == 0
    root = tmp_path / "new"
    assert {each.name for each in root.iterdir()} == {"studies", "mlruns", "reports", "notebooks", "data"}
    starters = sorted((root / "studies").glob("*.yaml"))
    assert (
        len([read_study(path) for path in starters])
        == len(list(RESOURCES.parents[1].glob("studies/*.yaml")))
        > 0
    )
    starters[0].write_text("mine")
    assert cli("init", "new").code == 0 and starters[0].read_text() == "mine"


def test_the_demo_runs_and_keeps_a_users_edits(scripted, cli, workspace):
    path = workspace.root / "demo/demo.yaml"
    path.parent.mkdir()
    path.write_bytes(edited := (RESOURCES / "demo/demo.yaml").read_bytes() + b"# mine\n")
    result = cli("demo", "--set=name=mine", "--set=model.encoder=my/encoder", "--set=objective=micro_f1")
    assert result.code == 0 and (workspace.reports / "mine/index.html").exists()
    assert path.read_bytes() == edited
    assert len(scripted.trained) >= 4 and {plan.settings.model.encoder for plan in scripted.trained} == {
        "my/encoder"
    }
