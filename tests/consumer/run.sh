#!/usr/bin/env bash
# Builds the consumer project outside the checkout, in every way that memwall can be taken in.
set -euo pipefail
source "$(dirname "$0")/../../.ci/build.sh"
install_packages g++ cmake make git pkg-config file

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/consumer" project
mkdir source
cp -r "$root"/{CMakeLists.txt,LICENSE,README.md,bench,docs,examples,include,tests} source

fail() {
  echo "consumer: $*" >&2
  exit 1
}

# Usage: with_cmake NAME [CMAKE ARGUMENTS]
with_cmake() {
  local name=$1
  shift
  cmake -S project -B "$name" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" >/dev/null
  cmake --build "$name" >/dev/null
  "$name/consumer" | sed "s/^/$name: /"

  [ "$(grep -c '"file"' "$name/compile_commands.json")" -eq 1 ] || fail "$name builds our programs"
  [ "$(find "$name" -name '*.o' | wc -l)" -eq 1 ] || fail "$name builds memwall::compiled unasked"
  ! grep -E ' -(W|O|march)' "$name/compile_commands.json" || fail "$name has our flags"
  ctest --test-dir "$name" -N | grep 'Total Tests: 0' >/dev/null || fail "$name has our tests"
  ! grep -iE '^(Catch2|Eigen3|benchmark|CLI11|fmt|nlohmann|ZLIB|OpenBLAS|MPI|CPACK)' \
    "$name/CMakeCache.txt" || fail "$name looked for our dependencies"
  cmake --install "$name" --prefix "$name/installed" >/dev/null
  [ ! -e "$name/installed" ] || fail "$name installs our files"
}

# Usage: with_compiler NAME [COMPILER ARGUMENTS]
with_compiler() {
  local name=$1
  shift
  "${CXX:-c++}" -std=c++20 -Wall -Wextra -Werror "$@" project/main.cpp -o "$name.out"
  "./$name.out" | sed "s/^/$name: /"
}

# Usage: holds_every_header PREFIX. The program uses one family, and this vouches for the others.
holds_every_header() {
  diff -r "$root/include" "$1/include" || fail "the headers in $1 differ from ours"
}

git -C source init -q -b main
git -C source add -A
git -C source -c user.name=test -c user.email=test@example.invalid commit -q -m "A snapshot"
with_cmake add_subdirectory -DMEMWALL_FOLDER="$work/source"
with_cmake FetchContent -DMEMWALL_GIT_URL="file://$work/source"
with_compiler bare_include -O2 -I source/include

# OpenMP pins the main thread as the program starts, which must not cost us our threads.
g++ -std=c++20 -fopenmp -Wl,--no-as-needed -I source/include project/main.cpp -o pinned.out
[ "$(OMP_PROC_BIND=true ./pinned.out)" = "$(./pinned.out)" ] || fail "OMP_PROC_BIND takes our threads"

cmake -S source -B packaging -DMEMWALL_{EXAMPLES,TESTS,BENCHMARKS,MPI}=OFF >/dev/null
cmake --install packaging --prefix "$work/first_home" >/dev/null
(cd packaging && cpack -B "$work/packages" >/dev/null)
mv first_home "second home"
rm -rf source packaging

with_cmake find_package -DCMAKE_PREFIX_PATH="$work/second home"
grep -q "memwall_DIR.*second home" find_package/CMakeCache.txt || fail "found another memwall"
holds_every_header "second home"
cmake --build find_package --parallel "$jobs" --target consumer_of_compiled >/dev/null
find_package/consumer_of_compiled | sed "s/^/memwall::compiled: /"

mv "second home" third_home
flags=$(PKG_CONFIG_LIBDIR="$work/third_home/share/pkgconfig" pkg-config --cflags --libs memwall)
# shellcheck disable=SC2086  # The flags are several words.
with_compiler pkg-config $flags
rm -rf third_home

mkdir unpacked_tarball
tar -xzf packages/memwall-*.tar.gz -C unpacked_tarball --strip-components=1
with_cmake tarball -DCMAKE_PREFIX_PATH="$work/unpacked_tarball"
holds_every_header unpacked_tarball

dpkg-deb --extract packages/libmemwall-dev_*_all.deb unpacked_deb
with_cmake deb -DCMAKE_PREFIX_PATH="$work/unpacked_deb/usr"
holds_every_header unpacked_deb/usr
grep -q "the memwall authors" unpacked_deb/usr/share/doc/*/LICENSE || fail "the .deb has no licence"
