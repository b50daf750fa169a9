"""Tells by a few words whether a script can matter, so that most are never parsed."""

from buildlint.readers.dependencies.commands import INTERESTING_WORDS

_OWN_WORDS = (
    b"nvToolsExt", b"nvtx", b"NCCL", b"nvcc", b"NVCC", b"sm_", b"compute_", b"-std=", b"_STANDARD", b"nvidia/",
    b"rapidsai/", b"TORCH_", b"cmake",
)  # fmt: skip
_WORDS = (*INTERESTING_WORDS, *_OWN_WORDS)


def is_interesting(text: str | bytes) -> bool:
    data = text if isinstance(text, bytes) else text.encode(errors="replace")
    return any(word in data for word in _WORDS)
