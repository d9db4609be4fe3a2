"""Four machines, as processes forked from one import of the libraries: `python -m ... STUDY FOLDER`.

Whichever begins the third run is killed after its first epoch. The exit codes go to standard output.
"""

import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import torch._dynamo  # noqa: F401  (the optimiser imports it late)
from transformers import BertModel  # noqa: F401

import lab.study.coordinator  # noqa: F401
from lab.cli.main import main
from lab.runs import execution
from tests.study.servers import wait_until

study, folder = sys.argv[1], Path(sys.argv[2])
train = execution._train


def take_number(machine):
    number = 1
    while True:
        with suppress(FileExistsError):
            (folder / f"start-{number}").symlink_to(machine)
            return number
        number += 1


def watched(model, plan, new, checkpoint, trunk, taught, progress, on_epoch):
    number = take_number(Path.cwd()) if trunk else 0
    if number > 1:  # the first run has shared the trunk; now every machine must get a run
        wait_until(lambda: (folder / "start-5").is_symlink())
    if number == 3:
        report = on_epoch

        def on_epoch(epoch):
            report(epoch)
            os.kill(os.getpid(), signal.SIGKILL)

    record = train(model, plan, new, checkpoint, trunk, taught, progress, on_epoch)
    with (folder / "trained").open("a") as file:
        file.write(f"{plan.id}\n")
    return record


def be_machine(workspace):
    workspace.mkdir()
    os.chdir(workspace)
    with (workspace / "log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.argv = ["lab", "study", "run", study]
    with patch.object(execution, "_train", watched), patch("lab.report.page.write_report"):
        main()


children = []
for machine in range(4):
    if not (child := os.fork()):
        code = 1
        try:
            be_machine(folder / f"machine-{machine}")
        except SystemExit as stop:
            code = stop.code
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(code)
    children.append(child)
json.dump([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children], sys.stdout)
