"""The lab's contract test, run on a plugin's model: pytest test_biaffine.py"""

from pathlib import Path

import lab
from lab.testing import check_model


def test_it_does_what_every_model_must():
    lab.load_plugin(Path(__file__).with_name("biaffine.py"))
    check_model("biaffine", {"border_width": 32})
