#!/usr/bin/env bash
# Installs PyTorch, builds remat, and trains a model for one step within a budget.
# Usage: run.sh [--help | ARGUMENTS OF main.py], or run.sh test
set -euo pipefail
source "$(dirname "$0")/../../.ci/build.sh"
source "$(dirname "$0")/../../bench/peers/python.sh"

example=$root/examples/pytorch
python_dir=$root/build/python-nn # Shared with the benchmarks, because PyTorch is large.
install_packages "${example_packages[@]}"
install_python_packages -r "$example/requirements.txt"
configure -DMEMWALL_EXAMPLES=ON
build remat
export REMAT=$build_dir/examples/remat
if [ "${1:-}" = test ]; then
  exec "$python_dir/bin/python" -B "$example/training_step_test.py" "${@:2}"
fi
exec "$python_dir/bin/python" -B "$example/main.py" "$@"
