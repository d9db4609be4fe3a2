"""The search for each type's best wording, on a trunk that is never trained further."""

DEFAULT_CANDIDATES = 300
