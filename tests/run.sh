#!/usr/bin/env bash
# Installs what is missing, builds the tests, and runs them. Arguments go to ctest.
set -euo pipefail
source "$(dirname "$0")/../.ci/build.sh"

install_packages "${example_packages[@]}" "${test_packages[@]}"
install_data_packages
configure_for_tests
build tests
exec ctest --test-dir "$build_dir" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
