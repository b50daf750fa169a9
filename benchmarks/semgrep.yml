# As near to buildlint's NVTX, MKL and NCCL rules as patterns get.
rules:
  - id: legacy-nvtx-header
    languages: [generic]
    severity: ERROR
    message: CUDA 12.9 has no legacy NVTX header
    pattern-regex: '#\s*include\s*[<"]nvToolsExt\w*\.h[>"]'
    paths:
      include: ["*.c", "*.cc", "*.cpp", "*.cu", "*.cuh", "*.h", "*.hpp"]
  - id: legacy-nvtx-library
    languages: [generic]
    severity: ERROR
    message: CUDA 12.9 has no legacy NVTX library
    pattern-regex: '(?:-l|lib|CUDA::|CUDA_)nvToolsExt'
    paths:
      include: [CMakeLists.txt, "*.cmake", "*.cmake.in", "*Makefile*", "*.mk", "*.py", "*.bzl", "*BUILD*", "*.sh"]
  - id: unpinned-mkl
    languages: [generic]
    severity: WARNING
    message: MKL is installed at any version
    pattern-regex: '(?m)(?:install\b.*\s|^\s*(?:- )?)mkl(?:-include|-devel|-static)?(?:\s|$)'
    paths:
      include: ["*.sh", "*.yml", "*.yaml", "*.txt", "*.toml", "*Dockerfile*"]
  - id: nccl-hash-logging
    languages: [generic]
    severity: WARNING
    message: every collective is hashed
    pattern-regex: PGNCCL_ENABLE_HASH
    paths:
      include: [CMakeLists.txt, "*.cmake", "*Makefile*", "*.py", "*.sh", "*.cpp", "*.hpp", "*.h", "*Dockerfile*"]
