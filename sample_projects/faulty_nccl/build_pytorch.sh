#!/bin/sh
# Builds a PyTorch wheel from the checkout given as the first argument.
set -eu
cd "$1"

export CXXFLAGS="-O2 -DPGNCCL_ENABLE_HASH=0"
python setup.py bdist_wheel
