# Compiler settings and output folders that every target shares.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The core finds its plugins beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Contracting a * b + c would make results depend on the compiler and on fusion.
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
  # GCC takes the unused room of every InlinedVector that is moved for a fault.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_link_options(LINKER:--gc-sections)
endif()

# For the files, among a target's, that run once for each plan, kernel or file and not for each call
# or element. It halves their code.
# A second pattern names exceptions.
function(stridewise_optimize_for_size target pattern)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "${pattern}")
  if(ARGC GREATER 2)
    list(FILTER sources EXCLUDE REGEX "${ARGV2}")
  endif()
  if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # The false warning about InlinedVector then has another name.
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -Os -Wno-uninitialized)
  endif()
endfunction()

# Joins a folder's *.kernel files into one string literal, to be included as "core/embedded/NAME".
# It is written while CMake configures, so the linters find it without a build.
function(stridewise_embed_kernels name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.kernel)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(literal "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    cmake_path(GET file FILENAME title)
    string(APPEND literal "R\"kernel(#line 1 \"${title}\"\n${text})kernel\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/core/embedded/${name} CONTENT "@literal@" @ONLY)
endfunction()

# The public headers alone: all that a plugin sees.
add_library(stridewise_headers INTERFACE)
target_include_directories(stridewise_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

include(GNUInstallDirs)

# Hidden visibility alone would still export the standard library's template instances.
function(stridewise_limit_exports target map)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
  endif()
endfunction()
