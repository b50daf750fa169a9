"""What PyTorch's version string says about who built it."""

# Source: public bug reports from these images. Only tags that a rule knows are needed.
_NGC_TAGS = {"2.3.0a0+ebedce2": "24.02"}


def is_published_wheel(version: str) -> bool:
    """A build from source, NVIDIA's included, has a version such as 1.13.0a0+d0d6b1f."""
    public, _, local = version.partition("+")
    return "a0" not in public and (not local or local.startswith(("cu", "cpu", "rocm")))


def ngc_tag(version: str) -> str:
    """The tag of nvcr.io/nvidia/pytorch that has this build, or ""."""
    return next((tag for build, tag in _NGC_TAGS.items() if version.startswith(build)), "")
