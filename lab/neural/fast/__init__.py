"""Quicker ways to run the encoders that allow them. The tests prove each equal to the plain way."""
