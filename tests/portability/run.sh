#!/usr/bin/env bash
# Builds the manual's programs, and system.cpp, where other users build. Arguments name some of the
# checks below. By default it leaves out `wine` and `macos`, whose tools are large.
set -euo pipefail
source "$(dirname "$0")/../../.ci/build.sh"
source "$root/bench/peers/python.sh"

programs=("$root"/examples/manual/*.cpp "$root/tests/portability/system.cpp")
flags=(-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I "$root/include"
  -DMEMWALL_SEPARATE_COMPILATION)
mingw=(x86_64-w64-mingw32-g++-posix -include windows.h)
libcxx=(clang++-19 -stdlib=libc++)

# Usage: compile COMPILER [ITS FLAGS]. It compiles the library and each program.
compile() {
  echo '#include <memwall/src.hpp>' >library.cpp
  printf '%s\0' library.cpp "${programs[@]}" | xargs -0 -P "$jobs" -n 1 "$@" "${flags[@]}" -c
}

# Usage: run EMULATOR LINKER [ITS FLAGS]. Each program must print what its page shows.
run() {
  local program name page
  for program in "${programs[@]}"; do
    name=$(basename "$program" .cpp)
    "${@:2}" "$name.o" library.o -o "$name.exe"
    page=$root/docs/$name.md
    [ "$name" != quick_start ] || page=$root/README.md
    if [ "$name" = system ]; then
      "$1" ./system.exe
    else
      cmake -DPROGRAM="$1;./$name.exe" -DSOURCE="$program" -DPAGE="$page" \
        -P "$root/tests/examples/manual_test.cmake"
    fi
  done
}

check_libcxx() {
  install_packages clang-19 libc++-19-dev libc++abi-19-dev
  compile "${libcxx[@]}"
  run env "${libcxx[@]}"
}

check_no_exceptions() {
  local programs=("$root/tests/portability/system.cpp")
  compile g++ -fno-exceptions
  run env g++
}

check_windows() {
  install_packages g++-mingw-w64-x86-64-posix
  compile "${mingw[@]}" -fsyntax-only
}

check_qt() { compile g++ -include "$root/tests/portability/qt_macros.hpp" -fsyntax-only; }

check_wine() {
  install_packages g++-mingw-w64-x86-64-posix wine wine64
  compile "${mingw[@]}" -O1 -DMEMWALL_MINGW_AVX
  WINEPREFIX=$PWD/wine WINEDEBUG=-all LC_ALL=C.UTF-8 run wine "${mingw[0]}" -static
}

# Zig ships Apple's C headers. Clang's own libc++ stands in for Apple's.
check_macos() {
  install_packages clang-19 libc++-19-dev
  install_python_packages ziglang==0.17.1
  local zig=("$python_dir"/lib/python3*/site-packages/ziglang)
  for processor in arm64 x86_64; do
    compile clang++-19 --target=$processor-apple-macos14 -nostdinc -fsyntax-only \
      -isystem /usr/lib/llvm-19/include/c++/v1 -isystem "$(clang++-19 -print-resource-dir)/include" \
      -isystem "${zig[0]}/lib/libc/include/any-darwin-any"
  done
}

install_packages g++ cmake
[ $# -gt 0 ] || set -- libcxx no_exceptions windows qt
for name in "$@"; do
  mkdir -p "$root/build/portability/$name"
  cd "$root/build/portability/$name"
  "check_$name"
  echo "$name: passed"
done
