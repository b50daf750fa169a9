"""A linter for the build configuration of CUDA and ML projects."""

__version__ = "0.1.0"
