- id: buildlint
  name: buildlint
  description: Find the lines of the build configuration that will break on your CUDA, CMake, PyTorch or GCC.
  entry: buildlint check
  language: python
  # Changing or deleting one file, such as a Dockerfile, can break a line in another. So the whole project is checked.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
