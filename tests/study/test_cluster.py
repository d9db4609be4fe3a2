"""Studies on a real Dask scheduler and its workers, which the tests kill."""

import os
import shutil
import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import dask
import pytest
from distributed import Client

from lab.corpus.formats import native
from lab.errors import LabError
from lab.files import files_under
from lab.models.run_files import HEAD_FILE, MANIFEST_FILE
from lab.registry import forget_plugins, load_plugin
from lab.runs import load_model
from lab.runs.folder import RunFolder
from lab.study.cluster import open_executor
from lab.study.cluster.attempts import Attempts
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.runner import run_study
from tests.study.helpers import DROPOUT, write_study
from tests.study.machines import Machines
from tests.study.servers import HOST, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")


class Held:
    """A study of two runs of the model in held_plugin.py."""

    def __init__(self, folder, corpus, encoder):
        self.signs, self.plugin = folder / "signs", folder / "plugin.py"
        source = Path(__file__).with_name("held_plugin.py").read_text()
        self.plugin.write_text(source.replace("THE FOLDER OF SIGNS", str(self.signs)))
        training = {"epochs": 3, "batch_size": 4, "learning_rate": 1e-2, "head_learning_rate": 1e-2}
        self.base = {
            "data": {"path": str(corpus), "language": "ru"},
            "model": {"kind": "held", "encoder": str(encoder), "precision": "float32", "training": training},
        }
        self.file = write_study(folder, base=self.base, seeds=[1, 2], score_test=True)
        self.reset()
        self.unbroken = outcome(run_study(self.file, folder))
        self.unbroken_steps = self.steps

    def reset(self):
        shutil.rmtree(self.signs, ignore_errors=True)
        self.signs.mkdir()
        load_plugin(self.plugin)

    @property
    def steps(self):
        return Counter(map(int, (self.signs / "steps").read_text().split()))

    def hold(self, place):
        (self.signs / place).touch()

    def holder(self):
        """The process that waits, once one does."""
        wait_until(lambda: any(self.signs.glob("held-*")))
        return int(next(self.signs.glob("held-*")).name.removeprefix("held-"))

    def release(self):
        next(self.signs.glob("held-*")).unlink()

    def check_resumed(self, results, workspace, lost=range(16, 20)):
        """It has the unbroken study's results, and took again only the steps since the checkpoint."""
        assert outcome(results) == self.unbroken
        assert self.steps - self.unbroken_steps == Counter(lost)
        assert not any(workspace.runs.glob(".attempts/*")) and not any(workspace.runs.rglob("checkpoint.*"))


def outcome(results):
    return {
        run.id: ([(epoch.loss, epoch.dev) for epoch in run.record.history], run.record.dev, run.record.test)
        for trial in results.trials
        for run in trial.runs
    }


@pytest.fixture(scope="module")
def _held(tmp_path_factory, tiny_corpus, tiny_bert, empty_database):
    folder = tmp_path_factory.mktemp("held")
    shutil.copytree(empty_database.parent, folder / "mlruns")
    yield Held(folder, tiny_corpus, tiny_bert)
    forget_plugins()


@pytest.fixture
def held(_held):
    _held.reset()
    return _held


@pytest.fixture
def machines(tmp_path):
    with closing(Machines(tmp_path / "machines")) as machines:
        machines.start_scheduler()
        yield machines


@pytest.fixture
def in_background(machines):
    """Start a study on the cluster, and give its future."""

    def start(study, workspace):
        executor = open_executor(workspace, machines.address)
        return thread.submit(run_study, study, workspace, executor=executor)

    with ThreadPoolExecutor() as thread:
        yield start
        machines.scheduler.kill()  # which ends a study that a failed test has left


def wait_for_checkpoint(workspace):
    wait_until(lambda: any(workspace.runs.glob("*/checkpoint.safetensors")))


def test_a_killed_workers_run_resumes_on_another(held, workspace, machines, in_background, mlflow_tree):
    held.hold("training")
    machines.start_worker()
    running = in_background(held.file, workspace)
    first = held.holder()
    wait_for_checkpoint(workspace)
    assert read_results(read_study(held.file), workspace).counts()["running"] == 1
    os.kill(first, signal.SIGKILL)
    machines.start_worker()
    machines.start_worker()
    held.check_resumed(running.result(300), workspace)
    tree = mlflow_tree(workspace)
    assert (len(tree.seeds), tree.statuses) == (2, {"FINISHED"})
    assert {len(tree.client.get_metric_history(run.info.run_id, "curves/loss")) for run in tree.seeds} == {3}


def test_a_worker_that_was_only_cut_off_cannot_write_into_the_run(held, workspace, machines, in_background):
    async def give_up_on_workers(dask_scheduler):  # as it does after minutes of silence
        for address in list(dask_scheduler.workers):
            await dask_scheduler.remove_worker(address, stimulus_id="silent")

    def files():
        return {file: file.read_bytes() for run in workspace.runs.glob("[!.]*") for file in files_under(run)}

    held.hold("saving")
    silent = machines.start_worker()
    running = in_background(held.file, workspace)
    os.kill(held.holder(), signal.SIGSTOP)
    with Client(machines.address, set_as_default=False) as client:
        client.run_on_scheduler(give_up_on_workers)
    machines.start_worker()
    assert outcome(running.result(300)) == held.unbroken
    before = files()
    held.release()
    os.kill(silent.pid, signal.SIGCONT)
    silent.join(300)
    assert (held.signs / "saved late").exists() and files() == before


def test_a_lost_scheduler_loses_no_work(held, workspace, machines, in_background):
    held.hold("training")
    worker = machines.start_worker()
    running = in_background(held.file, workspace)
    held.holder()
    wait_for_checkpoint(workspace)
    machines.scheduler.kill()
    with pytest.raises(LabError, match="Lost the Dask scheduler"):
        running.result(300)
    worker.kill()
    machines.start_scheduler()
    machines.start_worker(resources=None)
    held.check_resumed(in_background(held.file, workspace).result(300), workspace)


def test_a_killed_command_frees_its_worker_and_the_next_carries_on(held, workspace, machines, in_background):
    held.hold("training")
    machines.start_worker()
    arguments = "--plugin", held.plugin, "study", "run", held.file, "--scheduler", machines.address
    command = machines.start_command(workspace, *arguments)
    held.holder()
    wait_for_checkpoint(workspace)
    command.kill()
    with Client(machines.address, set_as_default=False) as client:
        wait_until(lambda: client.run(_states_of_tasks).popitem()[1] == ["cancelled"])
    held.release()
    results = in_background(held.file, workspace).result(300)
    held.check_resumed(results, workspace, lost=range(16, 21))  # it finished the step that it was in


def _states_of_tasks(dask_worker):
    return [task.state for task in dask_worker.state.tasks.values()]


def test_a_run_is_pruned_at_the_epoch_of_the_verdict(held, workspace, machines, in_background):
    base = held.base | {"model": held.base["model"] | {"training": {"epochs": 2, "learning_rate": 1e-9}}}
    search = {"model.training.head_learning_rate": [0.03, 0.031, 0.032, 0.033, 0.034, 1e-9]}
    keys = {"search": search, "pruner": {"kind": "median", "first_epoch": 1}, "objective": "macro_ap"}
    machines.start_worker()
    results = in_background(write_study(workspace.root, base=base, **keys), workspace).result(300)
    [run] = results.trials[-1].runs
    assert (run.state, len(run.cut_history), run.folder.record_file.exists()) == ("pruned", 1, False)


def test_runs_adapt_from_a_trunk_and_are_scored_on_test_later(held, workspace, machines, in_background):
    def run(**keys):
        held.reset()
        return (
            in_background(write_study(workspace.root, base=base, **keys), workspace)
            .result(300)
            .trials[0]
            .runs[0]
        )

    trunk = {"training": held.base["model"]["training"] | {"epochs": 8, "validate_every": 8}}
    base = {
        "data": held.base["data"] | {"few_shot_types": ["CITY"]},
        "model": held.base["model"] | {"trunk": trunk},
    }
    machines.start_worker()
    adapted, tested = run(keep_weights="all"), run(keep_weights="all", score_test=True)
    assert (
        tested.record.test
        and tested.record.history == adapted.record.history
        and not any(held.signs.iterdir())
    )
    [text] = load_model(tested.folder.path).predict(
        dev := list(native.read(tested.folder.predictions_file("dev")))[:1]
    )
    assert [mention for mention in text.mentions if mention.type == "CITY"] == list(dev[0].mentions)


def test_a_trunk_that_is_trained_again_to_other_weights_keeps_the_earlier_ones(tmp_path):
    def train(folder, head):
        with folder.replacing() as new:
            new.model_folder.mkdir()
            (new.model_folder / MANIFEST_FILE).write_text("{}")
            (new.model_folder / HEAD_FILE).write_text(head)
            new.record_file.write_text("{}")

    (trunk := RunFolder(tmp_path / "trunk")).path.mkdir()
    train(trunk, "first")
    trunk.base_file.touch()
    for head in "second", "third":
        train((attempts := Attempts(trunk)).begin(head), head)
        attempts.take_result(head)
    assert sorted(file.read_text() for file in trunk.path.rglob(HEAD_FILE)) == ["first", "second", "third"]
    assert (trunk.model_folder / HEAD_FILE).read_text() == "third"


def test_a_worker_gets_a_plugin_that_it_cannot_see_and_then_an_edited_one(workspace, machines, tiny_bert):
    def questions(word):
        forget_plugins()
        plugin = workspace.root / "slot.py"
        plugin.write_text(f"import lab\nlab.register_slot('mine')(lambda subject: subject.tag + {word!r})")
        load_plugin(plugin)
        executor = open_executor(workspace, machines.address)
        plugin.unlink()
        study = write_study(
            workspace.root, encoder=tiny_bert, search={"model.questions.template": ["{mine}"]}
        )
        return run_study(study, workspace, executor=executor).trials[0].records[0].questions["CITY"]

    machines.start_worker()
    try:
        assert [questions(word) for word in (" мэр", " врач")] == ["CITY мэр", "CITY врач"]
    finally:
        forget_plugins()


def test_a_worker_with_other_code_is_refused(held, workspace, machines, in_background, monkeypatch):
    machines.start_worker()
    monkeypatch.setattr("lab.study.cluster.worker.CODE", "edited")
    with pytest.raises(LabError, match="another version of the lab's code"):
        in_background(held.file, workspace).result(300)


def test_a_scheduler_that_is_not_there_is_named(scripted, workspace, cli):
    study = write_study(workspace.root, search={DROPOUT: [0.1]})
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind((HOST, 0))  # so that the port is ours, but not listening
        absent = cli("study", "run", study, "--scheduler", f"tcp://{HOST}:{silent.getsockname()[1]}")
    assert absent.code == 1 and "Cannot reach a Dask scheduler" in absent.err
    for options, message in (
        (["--scheduler", "a b"], "must look like tcp://"),
        (["--scheduler", f"{HOST}:1", "--slurm", 2], "either --scheduler"),
        (["--slurm", 2, "--workers", 2], "--workers"),
    ):
        refused = cli("study", "run", study, *options)
        assert refused.code == 1 and message in refused.err and not scripted.trained
