"""Choosing documents: splits, episodes and folds."""
