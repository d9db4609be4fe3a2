"""MLflow's real servers on loopback: the lab's UI in a browser, a tracking server, and a served model."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

import mlflow
import pytest
from playwright.sync_api import expect

from lab.errors import LabError
from lab.files import files_under, write_text
from lab.runs import load_model
from lab.study.runner import run_study, sync_study
from lab.study.servers import Servers
from lab.study.tracking import database, publish_report
from lab.study.tracking.server import answers, serve_ui
from tests.study import servers
from tests.study.helpers import TEMPLATE, N, write_study
from tests.study.servers import HOST

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")
TEXT = "Анна Белова теперь мэр Тулы."
PATIENCE = 120_000  # milliseconds


@pytest.fixture(autouse=True)
def _own_environment():
    with patch.dict(os.environ, NO_PROXY="*"):
        yield


@pytest.fixture(scope="module")
def results(tmp_path_factory, tiny_corpus, tiny_bert, empty_database):
    """A trained study with a report, whose workspace was moved after a kill."""
    root = tmp_path_factory.mktemp("first") / "workspace"
    shutil.copytree(empty_database.parent, root / "mlruns")
    training = {"epochs": 12, "validate_every": 6, "learning_rate": 1e-2, "head_learning_rate": 1e-2}
    model = {"kind": "one_pass", "encoder": str(tiny_bert), "precision": "float32", "training": training}
    base = {"data": {"path": str(tiny_corpus), "language": "ru"}, "model": model}
    first = run_study(write_study(root, base=base, search={TEMPLATE: ["components"], N: [1, 2]}), root)
    write_text(root / "reports/trial/index.html", "<h1>The answer</h1>")
    publish_report(first, root / "reports/trial", None, None)
    moved = root.rename(root.with_name("новое место #1"))
    return sync_study(moved / "trial.yaml", moved)


@pytest.fixture(scope="module")
def link(results):
    client = database.connect(results.workspace)
    [root] = database.runs_with_key(client, "1", database.STUDY_KEY)
    client.update_run(root.info.run_id, "RUNNING")  # as a kill leaves it
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(LabError, match="--port"), serve_ui(results.workspace, port):
            pass
    with serve_ui(results.workspace, port) as server:
        assert client.get_run(root.info.run_id).info.status == "KILLED"
        yield server.links["trial"]


def test_the_table_keeps_its_columns_through_back_and_reload(results, link, page):
    def check_table():
        best = page.locator('[row-index="0"]')
        for column, text in ("metrics.`objective`", f"{int(score)}"), ("params.`n`", str(n)):
            cell = best.locator(f'[col-id="{column}"]')
            expect(cell).to_contain_text(text, timeout=PATIENCE)
            expect(cell).to_be_in_viewport(ratio=0.9)
        name = best.get_by_role("link", name=re.compile(f"components, n={n}"))
        assert name.evaluate(
            "link => [link, ...link.children].every(part => part.scrollWidth <= part.clientWidth)"
        )
        return name

    score, n = results.ranked[0].score("micro_f1").mean, results.ranked[0].trial.values[N]
    page.goto(link)
    check_table().click()
    page.get_by_role("tab", name="Model metrics").click()
    expect(page.get_by_text("curves", exact=False).first).to_be_visible(timeout=PATIENCE)
    page.go_back()
    page.go_back()
    check_table()
    page.reload()
    check_table()

    [root] = database.runs_with_key(database.connect(results.workspace), "1", database.STUDY_KEY)
    page.goto(f"{link.partition('/runs')[0]}/runs/{root.info.run_id}/artifacts/report/index.html")
    expect(page.frame_locator("iframe").get_by_text("The answer")).to_be_visible(timeout=PATIENCE)


def mentions_of(results, text):
    [document] = load_model(results.best_run.folder.path).predict([text])
    return [
        (mention.start, mention.end, mention.type, document.quote(mention)) for mention in document.mentions
    ]


def in_brief(mentions):
    return [(mention["start"], mention["end"], mention["type"], mention["text"]) for mention in mentions]


@pytest.fixture
def fluent():
    """Points MLflow's own functions at a store, as a colleague's script does."""

    def use(uri):
        mlflow.set_tracking_uri(uri)
        mlflow.set_registry_uri(uri)

    yield use
    use(None)


def test_the_best_model_is_copied_once_with_no_pickle_and_is_served(results, fluent, tmp_path):
    client = database.connect(results.workspace)
    [logged] = client.search_logged_models(["1"])
    files = files_under(results.workspace.mlruns / "artifacts")
    assert sum(file.name == "head.safetensors" for file in files) == 1
    assert not {file.suffix for file in files} & {".pkl", ".pickle", ".bin", ".pt", ".py"}
    assert client.get_run(logged.source_run_id).data.tags["lab.key"] == results.best_run.id

    fluent(client.tracking_uri)
    mlflow.register_model(logged.model_uri, "ner")
    model = mlflow.pyfunc.load_model("models:/ner/1")
    assert model.metadata.signature.outputs.input_names() == ["mentions"]
    assert in_brief(model.predict([TEXT])["mentions"][0]) == mentions_of(results, TEXT) != []

    def ask(body):
        with closing(HTTPConnection(HOST, port, timeout=300)) as connection:
            text = body if isinstance(body, str) else json.dumps(body)
            connection.request("POST", "/invocations", text.encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
        return (
            [row["mentions"] for row in json.loads(answer)["predictions"]]
            if response.status == 200
            else response.status
        )

    port = servers.free_port()
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/ner/1",
        "--env-manager",
        "local",
    ]
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": client.tracking_uri,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for uvicorn
    }
    options = {"env": environment, "cwd": tmp_path, "stdout": subprocess.DEVNULL}
    with servers.running([*command, "--host", HOST, "--port", str(port)], **options) as process:
        servers.wait_until(lambda: answers(port), process)
        found, nothing, long = ask({"inputs": [TEXT, "", f"{TEXT} " * 2000]})
        assert (in_brief(found), nothing, len(long)) == (mentions_of(results, TEXT), [], 2000 * len(found))
        assert ask({"dataframe_records": [{"text": TEXT}]}) == [found]
        assert len(ask({"inputs": [TEXT], "params": {"threshold": 0.001}})[0]) > len(found)
        assert ask({"dataframe_split": {"columns": ["text"], "data": []}}) == []
        malformed = "", "{", {}, {"inputs": [None]}, {"dataframe_records": [{"id": "7", "text": TEXT}]}
        malformed += ({"inputs": [TEXT], "params": {"threshold": 2.0}},)
        assert [ask(body) for body in malformed] == [400] * len(malformed)
        assert ask({"inputs": [TEXT]}) == [found]


def test_a_beaten_model_goes_unless_it_is_registered(workspace, fluent):
    def logged_after(threshold):
        base = {
            "data": {"path": "corpus", "language": "ru"},
            "model": {"kind": "gazetteer", "threshold": threshold},
        }
        run_study(write_study(workspace.root, base=base), workspace)
        models = client.search_logged_models(["1"])
        assert len(list(workspace.mlruns.rglob("MLmodel"))) == len(models)
        return models

    client = database.connect(workspace)
    [first] = logged_after(0.1)
    [second] = logged_after(0.2)
    assert first.model_id != second.model_id
    fluent(client.tracking_uri)
    mlflow.register_model(second.model_uri, "kept")
    assert len(logged_after(0.3)) == 2


def test_a_study_is_logged_on_a_server_and_an_outage_loses_nothing(
    workspace, cli, mlflow_tree, empty_database, tmp_path_factory, fluent
):
    base = {"data": {"path": "corpus", "language": "ru"}, "model": {"kind": "gazetteer"}}
    path, folder = write_study(workspace.root, base=base, seeds=[1, 2]), tmp_path_factory.mktemp("server")
    with servers.mlflow_server(folder, empty_database) as url:
        with socket.socket() as silent:  # bound, so that the port is ours, but not listening
            silent.bind((HOST, 0))
            down = f"{url.rpartition(':')[0]}:{silent.getsockname()[1]}"
            ran, failed = (cli("study", command, path, "--tracking", down) for command in ("run", "sync"))
        assert ran.code == 0 and "`lab study sync` logs" in ran.err
        assert failed.code == 1 and f"Cannot log to MLflow at http://{HOST}" in failed.err
        misnamed = cli("study", "sync", path, "--tracking", url.replace(HOST, "127.1"))  # the same address
        assert misnamed.code == 1 and "--allowed-hosts 127.1:" in misnamed.err

        assert cli("study", "run", path, "--set", "seeds=[1, 2, 3]", "--tracking", url).code == 0
        server = Servers.parse(tracking=url).tracking
        tree = mlflow_tree(workspace, server=server)
        assert (len(tree.seeds), tree.statuses) == (3, {"FINISHED"})
        assert "report/index.html" in [
            file.path for file in tree.client.list_artifacts(tree.root.info.run_id, "report")
        ]
        fluent(server.url)
        [logged] = tree.client.search_logged_models([tree.root.info.experiment_id])
        assert (23, 27, "CITY", "Тулы") in in_brief(
            mlflow.pyfunc.load_model(logged.model_uri).predict([TEXT])["mentions"][0]
        )
    servers.assert_no_password(ran.out + ran.err + failed.err + misnamed.err, workspace.root, folder)
    assert not database.study_experiments(database.connect(workspace))


def test_one_servers_login_is_not_sent_to_the_next(workspace):
    def login(url):
        database.connect(workspace, Servers.parse(tracking=url).tracking)  # it sends nothing yet
        return os.environ.get("MLFLOW_TRACKING_USERNAME"), os.environ.get("MLFLOW_TRACKING_PASSWORD")

    os.environ.pop("MLFLOW_TRACKING_USERNAME", None)
    os.environ["MLFLOW_TRACKING_PASSWORD"] = "mine"
    assert login("http://lab:s3cret@127.0.0.1:1") == ("lab", "s3cret")
    assert login("http://127.0.0.1:2") == (None, "mine")
    assert login("http://me@127.0.0.1:2") == ("me", "mine")
    with pytest.raises(LabError, match="must look like http://HOST:5000"):
        Servers.parse(tracking="http://127.0.0.1:5000?token=s3cret")
