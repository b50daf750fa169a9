"""Tells by a few words whether a script, a job or a step can matter, so that most are never parsed.

It stands apart from the shell reader, which a project with nothing of interest never imports.
"""

import re
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from buildlint.files.tree import Tree

_SHEBANG = rb"(?:\xef\xbb\xbf)?(?:#![^\n]*\b(?:ba|da|k|z|a)?sh\b|#(?:SBATCH|PBS|BSUB)\b)"

# Words that are of interest by themselves, or where a pattern matches from the start of the word.
_SIGNS: dict[bytes, bytes] = {
    **dict.fromkeys((b"nvToolsExt", b"nvtx3", b"PGNCCL", b"CUDAARCHS", b"CUDAHOSTCXX", b"HOST_COMPILER"), b""),
    **dict.fromkeys((b"gencode", b"ccbin", b"CCBIN", b"rapidsai/", b"cuda-toolkit", b"Mkl"), b""),
    b"mkl": rb"mkl(?![-_]?dnn|_fft|_random|-service)",
    b"MKL": rb"MKL(?![-_]?DNN|ROOT)",
    b"CUDA_ARCH": rb"CUDA_ARCH\w*(?::\w+)?(?:[=:]|\s+[0-9])",
    b"_STANDARD": rb"_STANDARD(?::\w+)?=",
    b"-std=": rb"-std=(?:c|gnu)(?:\+\+(?:[09]|1[1-7yz]|\$)|[89]|1)",
    b"sm_": rb"sm_[0-9$]",
    b"nvcc": rb"nvcc\b\W{0,2}\s[^\n]{0,300}?(?:\.cu\b|\$|\\\n)|(?<=[=/-])nvcc",
    b"NVCC": rb"NVCC\W{0,2}\s[^\n]{0,300}?\.cu\b|NVCC\w*FLAGS",
    b"nvidia/": rb"nvidia/(?:cuda|pytorch)",
    b"pytorch/": rb"pytorch/pytorch:|(?:(?<=image: )|(?<=container: )|(?<=- )|(?<=\"))pytorch/\S*cuda",
    b"gcc": rb"gcc[-/](?:toolset-)?(?:1[0-9]|\$)",
    b"cmake": rb"cmake(?:[-_]?[vV]ersion:|[=<~]=?[0-9$])",
}
# These count in a text that installs something.
_PACKAGES: dict[bytes, bytes] = {
    b"torch": rb"(?:(?<=[ \"'/]py)|(?<=[ \"'])|(?<=::py))torch(?:[=<~]|-[0-9]|-cuda|[^\n]{0,200}-c pytorch|[^\n]{0,200}/cu)",
    b"conda": rb"conda [^\n]{0,200}[ :]pytorch(?![\w/-])",
    b"mamba": rb"mamba [^\n]{0,200}[ :]pytorch(?![\w/-])",
    b"-c pytorch": b"",
    b"cuda": rb"cuda(?:toolkit|-version|-nvcc|-compiler)?[=<-][0-9$]",
    b"gxx": b"",
}
_INSTALLS = (b"install", b"create", b" add ", b" update ")


@dataclass
class Usage:
    """How the project's scripts have been reached so far. What nothing reaches is read on its own."""

    scripts: dict[str, bool] | None = None  # each script file, and whether it is interesting
    sourced: set[str] = field(default_factory=set)
    platforms: dict[str, set[str]] = field(default_factory=dict)  # that each script is started on
    starts: dict[object, int] = field(default_factory=dict)  # how often each has run with the same input
    called: set[tuple[str, str]] = field(default_factory=set)  # the file and name of each function
    image_builds: dict[str, set[object]] = field(default_factory=dict)  # the arguments of each Dockerfile


_usages: WeakKeyDictionary[Tree, Usage] = WeakKeyDictionary()


def usage_of(tree: Tree) -> Usage:
    if tree not in _usages:
        _usages[tree] = Usage()
    return _usages[tree]


def is_interesting(text: str | bytes) -> bool:
    data = text if isinstance(text, bytes) else text.encode(errors="replace")
    return _shows(data, _SIGNS) or (any(word in data for word in _INSTALLS) and _shows(data, _PACKAGES))


def _shows(data: bytes, signs: dict[bytes, bytes]) -> bool:
    for word, pattern in signs.items():
        at = data.find(word)
        while at >= 0:
            if not pattern or re.compile(pattern).match(data, at):
                return True
            at = data.find(word, at + 1)
    return False


def script_files(tree: Tree) -> dict[str, bool]:
    """Each shell script of the project, and whether it is interesting."""
    usage = usage_of(tree)
    if usage.scripts is None:
        paths = [*tree.of_kind("shell"), *(path for path in tree.of_kind("no-suffix") if _has_shebang(tree, path))]
        usage.scripts = {path: is_interesting(tree.data(path)) for path in paths}
    return usage.scripts


def _has_shebang(tree: Tree, path: str) -> bool:
    head = tree.head(path).removeprefix(b"\xff\xfe").removeprefix(b"\xfe\xff").replace(b"\0", b"")
    return b"#" in head[:4] and re.match(_SHEBANG, head) is not None


def matters(tree: Tree, text: bytes) -> bool:
    """Whether a CI file or a job is interesting, runs a script that is, or sets up a build that may be."""
    if is_interesting(text) or (b"build-arg" in text and b"CUDA" in text.upper()):
        return True
    return b"sh" in text and any(path.encode(errors="replace") in text for path, on in script_files(tree).items() if on)
