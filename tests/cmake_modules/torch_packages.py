"""The real CMake package of a PyTorch release, set up as in its CUDA wheel but with empty libraries."""

import re
from zipfile import ZipFile

from tests.support.toolkits import cached, pip

# What the package files look for on disk. Configuring never opens them.
LIBRARIES = [f"lib{name}.dylib" for name in ("c10", "torch", "torch_cpu")] + [
    f"lib{name}.so" for name in ("c10", "c10_cuda", "cuda", "kineto", "nvrtc", "torch")
]


def torch_prefix(release):
    return cached(f"torch-cmake-{release}", lambda folder: _unpack(release, folder)) / "torch"


def _unpack(release, folder):
    # The macOS wheel is a fifteenth of the size and has the same files, with their CUDA branches switched off.
    pip("download", "--platform=macosx_11_0_arm64", "--python-version=3.10", f"--dest={folder}", f"torch=={release}")
    (wheel,) = folder.glob("*.whl")
    with ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith("torch/share/cmake/")])
    wheel.unlink()

    prefix = folder / "torch"
    _switch_on(prefix / "share/cmake/Caffe2/Caffe2Config.cmake", r"if\(OFF\)\n( *#.*\n)* *set\(CAFFE2_USE_CUDA OFF\)")
    _switch_on(prefix / "share/cmake/Torch/TorchConfig.cmake", r"if\(OFF\)\n *if\(MSVC\)")
    (prefix / "include/torch/csrc/api/include").mkdir(parents=True)
    (prefix / "lib").mkdir()
    for name in LIBRARIES:
        (prefix / "lib" / name).touch()


def _switch_on(path, branch):
    text, count = re.subn(branch, lambda match: match[0].replace("OFF", "ON"), path.read_text())
    assert count == 1, f"{path} has no CUDA branch like {branch}"
    path.write_text(text)
