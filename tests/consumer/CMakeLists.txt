# A user's project. run.sh copies it out of the checkout, and builds it in each way.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()

if(DEFINED MEMWALL_FOLDER)
  add_subdirectory(${MEMWALL_FOLDER} memwall)
elseif(DEFINED MEMWALL_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(memwall GIT_REPOSITORY ${MEMWALL_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(memwall)
else()
  find_package(memwall 0.1 REQUIRED)
  find_package(memwall REQUIRED)  # A second call, as from another folder, does no harm.
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE memwall::memwall)

# The same program, with the algorithms compiled once.
add_executable(consumer_of_compiled EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(consumer_of_compiled PRIVATE memwall::compiled)
set_target_properties(consumer_of_compiled PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
