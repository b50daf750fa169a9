import pytest

from tests.support.projects import lint

IMAGE = "nvcr.io/nvidia/pytorch:24.02-py3"


@pytest.mark.parametrize(
    ("name", "text", "severity"),
    [
        ("Dockerfile", f"FROM {IMAGE}", "warning"),
        ("Dockerfile", f"FROM {IMAGE}\nRUN TORCH_DISTRIBUTED_DEBUG=detail python a.py", "error"),
        ("a.sh", f"docker run --gpus all --ipc=host $OPTIONS -it {IMAGE} bash", "warning"),
        ("a.sh", f"docker run -e TORCH_DISTRIBUTED_DEBUG=DETAIL {IMAGE}", "error"),
        ("a.sh", f"docker pull {IMAGE}\n# export TORCH_DISTRIBUTED_DEBUG=DETAIL", "warning"),
        ("a.sh", f'docker run {IMAGE}\nif [ -n "$DEBUG" ]; then export TORCH_DISTRIBUTED_DEBUG=DETAIL; fi', "warning"),
        ("a.sh", f"apptainer pull a.sif docker://{IMAGE}", "warning"),
        ("a.sbatch", "#SBATCH --container-image nvcr.io#nvidia/pytorch:24.02-py3", "warning"),
        (
            "a.sbatch",
            f"srun -l --mpi pmix --container-image {IMAGE} --export=ALL,TORCH_DISTRIBUTED_DEBUG=DETAIL a",
            "error",
        ),
        (
            "compose.yml",
            f"services: {{a: {{image: '{IMAGE}', environment: {{TORCH_DISTRIBUTED_DEBUG: DETAIL}}}}}}",
            "error",
        ),
        (".github/workflows/a.yml", f"jobs: {{a: {{container: {{image: '{IMAGE}'}}}}}}", "warning"),
        (".gitlab-ci.yml", f"image: {IMAGE}\na: {{script: [ls]}}", "warning"),
    ],
)
def test_the_image(tmp_path, name, text, severity):
    assert lint(tmp_path, {name: text}, "NCCL002") == [f"{severity} NCCL002 {name}:1"]


@pytest.mark.parametrize(
    "text", [f"echo {IMAGE}", f"IMAGE={IMAGE}", f"docker rmi {IMAGE}", f"##SBATCH --image={IMAGE}"]
)
def test_naming_the_image_is_not_using_it(tmp_path, text):
    assert lint(tmp_path, {"a.sh": text}, "NCCL") == []


def test_detail_in_another_file_leaves_a_warning(tmp_path):
    files = {"Dockerfile": f"FROM {IMAGE}", "a.sh": "export TORCH_DISTRIBUTED_DEBUG=DETAIL"}
    assert lint(tmp_path, files, "NCCL") == ["warning NCCL002 Dockerfile:1"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("FROM a\nENV NCCL_DEBUG=trace", [2]),
        ("FROM a\nARG LEVEL=TRACE\nENV NCCL_DEBUG=$LEVEL", [2]),
        ("FROM a\nARG NCCL_DEBUG=TRACE", []),
        ("FROM a\nENV NCCL_DEBUG=TRACE\nENV NCCL_DEBUG=WARN", []),
        ("FROM a AS b\nFROM b AS debug\nENV NCCL_DEBUG=TRACE\nFROM b", []),
    ],
)
def test_levels_in_the_final_image(tmp_path, text, lines):
    assert lint(tmp_path, {"Dockerfile": text}, "NCCL") == [f"warning NCCL003 Dockerfile:{line}" for line in lines]
