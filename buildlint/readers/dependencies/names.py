"""How each ecosystem spells the packages that rules care about, and the CUDA builds of PyTorch."""

import re

from buildlint.model.packages import MKL_PACKAGES, Package
from buildlint.model.versions import Version

# A dependency file that has none of these, in lower case, says nothing that matters.
TELLING_WORDS = (b"mkl", b"torch", b"cuda", b"nvcc", b"cmake", b"gcc", b"gxx", b"clang")

_MKL: dict[str, Package] = {name: name for name in MKL_PACKAGES}
_PYPI: dict[str, Package] = {**_MKL, "torch": "torch", "cmake": "cmake", "nvidia-cuda-nvcc": "nvcc"}
_CONDA: dict[str, Package] = {
    **_MKL,
    "pytorch": "torch",
    "pytorch-cuda": "pytorch-cuda",
    "cmake": "cmake",
    **dict.fromkeys(("cuda-version", "cudatoolkit"), "cuda"),
    **dict.fromkeys(
        ("cuda", "cuda-toolkit", "cuda-compiler", "cuda-nvcc", "cuda-nvcc-impl", "cudatoolkit-dev", "nvcc"), "nvcc"
    ),
    **dict.fromkeys(("gcc", "gxx", "gcc_impl", "gxx_impl"), "gcc"),
    **dict.fromkeys(("clang", "clangxx"), "clang"),
}
# These are built against one release of PyTorch, so its pin cannot move alone.
_TORCH_COMPANION = re.compile(r"torch(?:vision|audio|text|data|[-_](?:scatter|sparse|cluster))|xformers", re.IGNORECASE)
_BUILD_TAG = re.compile(r"(?:\+|%2B|/)(cpu|cu[0-9]{2,3}|rocm[0-9.]*|xpu)(?![a-z0-9])", re.IGNORECASE)


def pypi_package(name: str) -> Package | None:
    return _PYPI.get(re.sub(r"[-_.]+", "-", name).lower())


def conda_package(name: str) -> Package | None:
    return _CONDA.get(name.lower().removesuffix("_linux-64").removesuffix("_linux-aarch64"))


def is_torch_companion(name: str) -> bool:
    return bool(_TORCH_COMPANION.fullmatch(name))


def build_tag(text: str) -> str:
    """The build that a version's suffix or an index's address names, such as "cu121"."""
    match = _BUILD_TAG.search(text)
    return match[1].lower() if match else ""


def cuda_of_tag(tag: str) -> Version:
    return (int(tag[2:-1]), int(tag[-1])) if tag.startswith("cu") else ()


def channel_name(channel: str) -> str:
    """The name in `pytorch`, `pytorch/linux-64` and `https://host/path/pytorch/`."""
    path = re.sub(r"/(?:label/[^/]*|noarch|(?:linux|osx|win)-\w+)(?=/|$)", "", channel.strip().rstrip("/"))
    return path.rpartition("/")[2].lower()
