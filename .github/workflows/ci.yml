name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.13"]
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5.6.0
        with:
          python-version: ${{ matrix.python }}
      - name: Install micromamba, which fetches the CUDA toolkits and act
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/tools" --override-channels --channel conda-forge micromamba
          sudo install "$RUNNER_TEMP/tools/bin/micromamba" /usr/local/bin/
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: A clean sample passes
        uses: ./ # zizmor: ignore[self-repository] act, which runs this job in the tests, needs ./
        with:
          paths: sample_projects/nvtx_cuda
          cuda: "12.8,13.0"
          fail-on: warning
      - name: A faulty sample is annotated
        id: faulty
        uses: ./ # zizmor: ignore[self-repository] act, which runs this job in the tests, needs ./
        with:
          working-directory: sample_projects/faulty_nvtx
          cuda: "13.0"
          fail-on: never
          sarif-file: buildlint.sarif
      - name: Its errors are counted and saved
        env:
          ERRORS: ${{ steps.faulty.outputs.errors }}
          SARIF: ${{ steps.faulty.outputs.sarif-file }}
        run: test "$ERRORS" -gt 0 && test -s "$SARIF"
