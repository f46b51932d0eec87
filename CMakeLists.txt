cmake_minimum_required(VERSION 3.25)

file(STRINGS include/stridewise/base.h version_lines REGEX "^#define SW_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(stridewise VERSION ${version} LANGUAGES C CXX)

option(STRIDEWISE_BUILD_TESTS "Build the tests" OFF)
option(STRIDEWISE_BUILD_TEST_DRIVER "Build the Level Zero test driver even without the tests" OFF)
option(STRIDEWISE_UNITY_BUILD "Compile the files of each folder together" OFF)

# GoogleTest asks for this too, which would give builds with and without tests different flags.
set(THREADS_PREFER_PTHREAD_FLAG ON)
include(cmake/settings.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

# Installed files find their dependencies where the build did.
option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Keep the dependencies' folders in installed RPATHs" ON)

add_subdirectory(core)
add_subdirectory(abi)
add_subdirectory(plugins)
add_subdirectory(python)
add_subdirectory(tools/cli)
if(NOT SKBUILD)
  add_subdirectory(examples)
endif()
include(cmake/package.cmake)

if((STRIDEWISE_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING) OR STRIDEWISE_BUILD_TEST_DRIVER)
  add_subdirectory(tests/plugins/level_zero/driver)
endif()

if(STRIDEWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(STRIDEWISE_UNITY_BUILD)
  include(cmake/unity.cmake)
endif()
