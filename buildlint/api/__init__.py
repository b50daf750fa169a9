"""Runs the whole of `check`, for the command line and for Python callers."""
