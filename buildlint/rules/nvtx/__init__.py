"""NVIDIA's profiling markers, whose legacy form CUDA 12.9 removed."""
