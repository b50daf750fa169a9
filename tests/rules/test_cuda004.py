import pytest

from tests.support.projects import lint

EXTENSION = {
    "setup.py": """
        from setuptools import setup
        from torch.utils.cpp_extension import CUDAExtension
        setup(name="warp", ext_modules=[CUDAExtension("warp._C", ["warp.cu"])])
    """,
    "warp.cu": "",
}
CUDA_11 = "nvidia/cuda:11.8.0-devel-ubuntu22.04"
BUILD = "pip install --no-build-isolation ."


def lines(tmp_path, image, *commands, files=None):
    text = "\n".join([f"FROM {image}", *(f"RUN {command}" for command in commands)]).replace("\n", "\nCOPY . .\n", 1)
    return lint(tmp_path, {"Dockerfile": text, **EXTENSION, **(files or {})}, "CUDA004")


@pytest.mark.parametrize(
    "install",
    [
        "pip install torch==2.4.0+cu121",
        "pip install torch --index-url https://download.pytorch.org/whl/cu121",
        "pip install torch==2.4.0",
        "conda install pytorch pytorch-cuda=12.1 -c pytorch",
    ],
)
def test_a_wheel_for_another_major_version(tmp_path, install):
    assert lines(tmp_path, CUDA_11, install, "python setup.py install") == ["error CUDA004 Dockerfile:3"]


@pytest.mark.parametrize(
    ("image", "commands"),
    [
        (CUDA_11, ["pip install torch==2.0.1", BUILD]),
        (CUDA_11, ["pip install torch==2.4.0+cu121"]),
        (CUDA_11, ["pip install torch==2.4.0 --index-url $MIRROR", BUILD]),
        (CUDA_11, ["pip install torch==2.4.0+cu118", "pip install torch==2.4.0", BUILD]),
        (CUDA_11, ["pip install torch==2.4.0+cu121", "pip install torch==2.3.0+cu118", BUILD]),
        (CUDA_11, ["pip install torch==2.3.0+cu118", BUILD, "pip install torch==2.4.0+cu121"]),
        (CUDA_11, ["conda install cuda-toolkit=12.1", "pip install torch==2.4.0+cu121", BUILD]),
        ("pytorch/pytorch:2.1.0-cuda11.8-cudnn8-devel", ["pip install torch==2.1.0", BUILD]),
        ("ubuntu:22.04", ["pip install torch==2.4.0+cu121", BUILD]),
    ],
)
def test_silent(tmp_path, image, commands):
    assert lines(tmp_path, image, *commands) == []


def test_a_pin_in_a_requirements_file(tmp_path):
    files = {"requirements.txt": "numpy\ntorch==2.4.0\n"}
    found = lines(tmp_path, CUDA_11, "pip install -r requirements.txt", BUILD, files=files)
    assert found == ["error CUDA004 requirements.txt:2"]


def test_a_conda_environment(tmp_path):
    files = {"environment.yml": "dependencies:\n  - cuda-toolkit=11.8\n  - pip:\n    - torch==2.4.0+cu121\n"}
    assert lint(tmp_path, files, "CUDA004") == []
    assert lint(tmp_path, EXTENSION, "CUDA004") == ["error CUDA004 environment.yml:4"]
