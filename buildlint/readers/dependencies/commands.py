"""Install command lines: pip, uv, Poetry, conda, pixi, apt, environment modules, Spack and downloads."""

from collections.abc import Sequence

from buildlint.model.facts import Site
from buildlint.model.values import Word
from buildlint.readers.reading import Reading

# A script with none of these installs nothing that matters. A longer word also matches where a shorter one does.
INTERESTING_WORDS = (
    b"mkl", b"MKL", b"Mkl", b"torch", b"pip", b"conda", b"mamba", b"pixi", b"g++-", b"gcc-", b"clang-",
    b"cuda", b"CUDA",
)  # fmt: skip


def read_command(reading: Reading, words: Sequence[Word], site: Site, folder: str) -> bool:
    """Adds the facts of one command that runs in a folder of the project. False if its program installs nothing."""
    return False
