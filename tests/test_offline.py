"""The lab connects to nothing that the user didn't name."""

import json
import os
import socket
import subprocess
import sys

from tests.study.helpers import write_study

# Every look-up and connection is written down, and refused before it is made.
WATCHED = """
import json, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        with open("connections", "a") as file:
            print(arguments[:2] if "get" in event else arguments[1], file=file)
        raise ConnectionRefusedError
sys.addaudithook(watch)
from lab.cli.main import main
from lab.report import chart
chart.Chart.render = lambda *_: b""
for command in json.loads(sys.argv[1]):
    sys.argv = ["lab", *command]
    try:
        main()
    except SystemExit as stop:
        print("exit", stop.code)
"""


def test_only_a_named_server_is_contacted(tmp_path, tiny_corpus, tiny_bert):
    write_study(tmp_path, tiny_corpus, tiny_bert)
    # Telemetry turns itself off under pytest and CI, and this process has set the lab's own switches.
    environment = {
        name: os.environ[name]
        for name in ("PATH", "HOME", "OMP_NUM_THREADS", "PYTHONPATH")
        if name in os.environ
    }
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        commands = [
            ["study", "run", "trial.yaml"],
            ["study", "sync", "trial.yaml"],
            ["study", "sync", "trial.yaml", "--tracking", f"http://127.0.0.1:{port}"],
        ]
        command = [sys.executable, "-c", WATCHED, json.dumps(commands)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert [line for line in done.stdout.splitlines() if line.startswith("exit")] == [
        "exit 0",
        "exit 0",
        "exit 1",
    ]
    assert set((tmp_path / "connections").read_text().splitlines()) == {str(("127.0.0.1", port))}
