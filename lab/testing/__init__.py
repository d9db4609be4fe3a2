"""What every kind of model must do, as a test that a plugin's author can run."""

from typing import Any


def check_model(kind: str, settings: dict[str, Any] | None = None) -> None:
    """Train a registered model on a tiny corpus and encoder, and raise an AssertionError at its first fault.

    `settings` go under `model`, and their keys may be dotted paths.
    """
    from lab.testing.contract import check_all  # imports torch

    check_all(kind, settings)
