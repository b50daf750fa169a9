"""Reads what a project installs: manifests, recipes, lock files and install commands."""

from buildlint.readers.reading import Reading


def read(reading: Reading) -> None:
    """Reads each dependency file by itself."""
