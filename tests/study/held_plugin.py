"""A reader that writes down its steps, and that a test can hold up at a chosen place."""

import os
import time
from contextlib import suppress
from pathlib import Path

import lab
from lab.models.one_pass import OnePassReader
from lab.models.reader_settings import OnePassSettings

SIGNS = Path("THE FOLDER OF SIGNS")  # a test fills it in


class HeldSettings(OnePassSettings):
    kind: str = "held"


def wait_if_asked(place):
    """The first process to find the sign takes it, and waits until the test deletes it."""
    with suppress(FileNotFoundError):
        taken = (SIGNS / place).rename(SIGNS / f"held-{os.getpid()}")
        while taken.exists():
            time.sleep(0.05)
        return True
    return False


@lab.register_model("held", HeldSettings)
class Held(OnePassReader):
    def loss(self, batch, readings, gold, step):
        if step.number == 20:  # a checkpoint falls after every 16
            wait_if_asked("training")
        with (SIGNS / "steps").open("a") as file:
            print(step.number, file=file)
        return super().loss(batch, readings, gold, step)

    def save_files(self, folder, *others):
        if was_held := wait_if_asked("saving"):
            next(self.head.parameters()).data.fill_(7)
        super().save_files(folder, *others)
        if was_held:
            (SIGNS / "saved late").touch()
