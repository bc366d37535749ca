cmake_minimum_required(VERSION 3.21...3.31)
project(memwall VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Header-only C++20 algorithms that know what moving data costs")

# ---- The library

option(MEMWALL_INSTALL "Make install and CPack rules" ${PROJECT_IS_TOP_LEVEL})

add_library(memwall INTERFACE)
add_library(memwall::memwall ALIAS memwall)
target_compile_features(memwall INTERFACE cxx_std_20)
target_include_directories(memwall INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

find_package(Threads REQUIRED)
target_link_libraries(memwall INTERFACE Threads::Threads)

# memwall::compiled is built in the user's project, with the user's flags, and only if it is linked.
# It holds what <memwall/src.hpp> does, in one object for each folder, so that cores share the work.
file(CONFIGURE OUTPUT memwall-compiled.cmake @ONLY CONTENT [[
function(memwall_add_compiled include_dir)
  file(GLOB_RECURSE definitions CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/memwall/*.ipp)
  set(folders ${definitions})
  list(TRANSFORM folders REPLACE "^memwall/([^/]+)/.*" "\\1")
  list(REMOVE_DUPLICATES folders)
  add_library(memwall_compiled STATIC EXCLUDE_FROM_ALL)
  add_library(memwall::compiled ALIAS memwall_compiled)
  foreach(folder ${folders})
    set(own ${definitions})
    list(FILTER own INCLUDE REGEX "^memwall/${folder}/")
    list(JOIN own ">\n#include <" own)
    file(CONFIGURE OUTPUT memwall_compiled/${folder}.cpp CONTENT "#include <${own}>\n")
    target_sources(memwall_compiled PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/memwall_compiled/${folder}.cpp)
  endforeach()
  target_link_libraries(memwall_compiled PUBLIC memwall::memwall)
  target_compile_definitions(memwall_compiled PUBLIC MEMWALL_SEPARATE_COMPILATION)
  set_target_properties(memwall_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON
                        EXPORT_COMPILE_COMMANDS OFF)
endfunction()
]])
include(${PROJECT_BINARY_DIR}/memwall-compiled.cmake)

# ---- Installing. Every path is relative, so the installed tree can be moved.

if(MEMWALL_INSTALL)
  include(CMakePackageConfigHelpers)
  include(GNUInstallDirs)
  set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/memwall)

  install(DIRECTORY include/memwall TYPE INCLUDE)
  install(FILES LICENSE README.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(TARGETS memwall EXPORT memwall INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT memwall NAMESPACE memwall:: FILE memwall-targets.cmake DESTINATION ${config_dir})

  file(CONFIGURE OUTPUT memwall-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/memwall-targets.cmake")
if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET memwall::compiled)
  include("${CMAKE_CURRENT_LIST_DIR}/memwall-compiled.cmake")
  get_target_property(memwall_include_dir memwall::memwall INTERFACE_INCLUDE_DIRECTORIES)
  memwall_add_compiled("${memwall_include_dir}")
endif()
]])
  write_basic_package_version_file(memwall-config-version.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(FILES ${PROJECT_BINARY_DIR}/memwall-config.cmake
                ${PROJECT_BINARY_DIR}/memwall-compiled.cmake
                ${PROJECT_BINARY_DIR}/memwall-config-version.cmake DESTINATION ${config_dir})

  file(RELATIVE_PATH pkgconfig_to_include
    ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(CONFIGURE OUTPUT memwall.pc @ONLY CONTENT [[
includedir=${pcfiledir}/@pkgconfig_to_include@

Name: memwall
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -pthread
]])
  install(FILES ${PROJECT_BINARY_DIR}/memwall.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  memwall_add_compiled(${PROJECT_SOURCE_DIR}/include)
  return()
endif()

if(MEMWALL_INSTALL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME memwall-${PROJECT_VERSION})
  set(CPACK_PACKAGE_VENDOR "the memwall authors")
  set(CPACK_PACKAGE_CONTACT "the memwall authors")
  set(CPACK_PACKAGE_DESCRIPTION
    "Walsh-Hadamard transforms, k-means, pebbling, LSH layers and reservoir batching.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build/")
  set(CPACK_DEBIAN_PACKAGE_NAME libmemwall-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()

# ---- Our own programs. A consumer never gets this far.

set(MEMWALL_EXAMPLES AUTO CACHE STRING "ON, OFF, or AUTO: if their dependencies are found")
set(MEMWALL_TESTS AUTO CACHE STRING "ON, OFF, or AUTO: if their dependencies are found")
set(MEMWALL_BENCHMARKS AUTO CACHE STRING "ON, OFF, or AUTO: if their dependencies are found")
set(MEMWALL_MPI AUTO CACHE STRING "ON, OFF, or AUTO: our programs that use MPI, if it is found")

# Finds the packages of the calling folder. Under AUTO, a missing one leaves the folder out.
macro(memwall_find_dependencies switch)
  foreach(package ${ARGN})
    if(NOT ${switch} STREQUAL "AUTO")
      find_package(${package} REQUIRED)
    else()
      find_package(${package} QUIET)
      if(NOT ${package}_FOUND)
        message(STATUS "${switch}: left out, because ${package} was not found")
        return()
      endif()
    endif()
  endforeach()
endmacro()

# Most of a file's compile time is in the headers. So other libraries' headers are precompiled, for
# targets to reuse from `name`, and a program's files are compiled together.
function(memwall_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE ${ARGN} <algorithm> <filesystem> <fstream> <functional>
    <iostream> <map> <numeric> <ranges> <set> <span> <thread> <variant>)
endfunction()

function(memwall_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow
                    -Wold-style-cast)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  add_compile_options(-O2)  # What users build with: no -march, and assertions on.
endif()

memwall_add_compiled(${PROJECT_SOURCE_DIR}/include)
set_target_properties(memwall_compiled PROPERTIES EXPORT_COMPILE_COMMANDS ON)

set(MPI_CXX_SKIP_MPICXX ON)
if(MEMWALL_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS CXX)
elseif(MEMWALL_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

if(MEMWALL_EXAMPLES)
  add_subdirectory(examples)
endif()
if(MEMWALL_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(MEMWALL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

set(MEMWALL_OPTIMISED "" CACHE STRING "Targets that get MEMWALL_OPTIMISATION, whatever the other flags")
set(MEMWALL_OPTIMISATION -O2 CACHE STRING "See MEMWALL_OPTIMISED")
foreach(target ${MEMWALL_OPTIMISED})
  target_compile_options(${target} PRIVATE ${MEMWALL_OPTIMISATION})
  set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endforeach()
