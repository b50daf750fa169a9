"""Python's own requirement syntax, as in `torch[opt]==2.1.0+cu121; sys_platform == "linux"`."""

from collections.abc import Iterable

from buildlint.model.facts import Site
from buildlint.model.values import Word
from buildlint.readers.reading import Reading


def add_requirements(reading: Reading, requirements: Iterable[Word], site: Site) -> None:
    """Adds the requirements as one solve. For an extra, pass `install_requires` and then the extra's own."""
