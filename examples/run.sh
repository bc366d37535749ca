#!/usr/bin/env bash
# Installs what is missing, then builds and runs one program: by default, the tour.
# Usage: run.sh [PROGRAM] [ITS ARGUMENTS]
set -euo pipefail
source "$(dirname "$0")/../.ci/build.sh"

program=tour
if [[ ${1:--} != -* ]]; then
  program=$1
  shift
fi
if [ ! -f "$root/examples/$program.cpp" ]; then
  echo "$0: there is no program named $program; the README lists them" >&2
  exit 2
fi
install_packages "${example_packages[@]}"
[ "$program" != kmeans_mpi ] || install_packages "${mpi_packages[@]}"
install_data_packages
configure -DMEMWALL_EXAMPLES=ON
build "$program"
exec "$build_dir/examples/$program" "$@"
