"""Checks on a corpus, and what they find."""
