# The `stridewise` package, importable from <build>/python.

find_package(Python 3.12 QUIET COMPONENTS Interpreter Development.Module Development.SABIModule)
if(NOT Python_FOUND)
  message(STATUS "Skipping the Python package: found no Python 3.12 or later with its headers")
  return()
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2.12 CONFIG QUIET HINTS ${nanobind_folder})
if(NOT nanobind_FOUND)
  message(STATUS "Skipping the Python package: ${Python_EXECUTABLE} has no nanobind 2.12 or later")
  return()
endif()
find_package(dlpack CONFIG REQUIRED)
message(STATUS "Building the Python package with ${Python_EXECUTABLE}")

set(package_folder ${PROJECT_BINARY_DIR}/python/stridewise)

nanobind_add_module(stridewise_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  NB_DOMAIN stridewise
  bindings/arguments.cc
  bindings/array.cc
  bindings/array_likes.cc
  bindings/asarray.cc
  bindings/buffer.cc
  bindings/buffer_protocol.cc
  bindings/buffer_protocol_export.cc
  bindings/call.cc
  bindings/constructor.cc
  bindings/control.cc
  bindings/deferred.cc
  bindings/device.cc
  bindings/dlpack.cc
  bindings/dlpack_api.cc
  bindings/dtype.cc
  bindings/elements.cc
  bindings/file.cc
  bindings/fuse.cc
  bindings/host_scalars.cc
  bindings/indexing.cc
  bindings/kernel.cc
  bindings/list.cc
  bindings/module.cc
  bindings/native.cc
  bindings/operators.cc
  bindings/ops.cc
  bindings/pytorch_posix.cc
  bindings/program.cc
  bindings/replay.cc
  bindings/selection.cc
  bindings/sequence.cc
  bindings/sizes.cc
  bindings/support.cc
  bindings/tracer.cc
  bindings/weak.cc)
target_include_directories(stridewise_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(stridewise_python PRIVATE stridewise dlpack::dlpack ${CMAKE_DL_LIBS})
set_target_properties(stridewise_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package_folder}
  BUILD_RPATH_USE_ORIGIN ON)

# Copies rather than links, so that the build folder can be moved.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/stridewise
  stridewise/*.py stridewise/*.pyi stridewise/py.typed)
foreach(name IN LISTS modules)
  add_custom_command(OUTPUT ${package_folder}/${name}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/stridewise/${name}
      ${package_folder}/${name}
    DEPENDS stridewise/${name})
  target_sources(stridewise_python PRIVATE ${package_folder}/${name})
endforeach()

# PyTorch finds its backends in the metadata of installed packages, which a build folder lacks.
set(metadata_folder ${PROJECT_BINARY_DIR}/python/stridewise_build.dist-info)
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml backend REGEX "^stridewise = .*:backend")
string(REPLACE "\"" "" backend "${backend}")
file(WRITE ${metadata_folder}/entry_points.txt "[torch_dynamo_backends]\n${backend}\n")
file(WRITE ${metadata_folder}/METADATA
  "Metadata-Version: 2.1\nName: stridewise-build\nVersion: ${PROJECT_VERSION}\n")
