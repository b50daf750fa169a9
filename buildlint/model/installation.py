"""What is installed on one machine: this one, or the one that a pasted report describes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from buildlint.model.packages import Ecosystem, Package
from buildlint.model.source import Span
from buildlint.model.toolchain import Platform
from buildlint.model.versions import Version


class Installed(NamedTuple):
    span: Span  # the file or the line that shows it
    version: Version
    ecosystem: Ecosystem = "system"
    channel: str = ""


class LinkedMkl(NamedTuple):
    """The MKL that a library was built with."""

    span: Span
    version: Version
    name: str


@dataclass
class Installation:
    platform: Platform = "linux"
    is_x86: bool = True
    is_amd: bool = False
    offline_cpus: Span | None = None
    torch: Installed | None = None
    torch_cuda: Version = ()  # that it was built with
    ngc_tag: str = ""  # of the NVIDIA image that this PyTorch comes from
    torch_mkl: LinkedMkl | None = None
    hash_macro: Span | None = None  # PGNCCL_ENABLE_HASH among PyTorch's compiler flags
    mkl: list[tuple[Package, Installed]] = field(default_factory=list)
    nvcc: Installed | None = None
    compiler: Installed | None = None
    compiler_family: Literal["gcc", "clang"] = "gcc"
    allows_unsupported_compiler: bool = False
    variables: list[tuple[str, str, Span]] = field(default_factory=list)  # of the environment, with their values
