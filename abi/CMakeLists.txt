add_library(stridewise SHARED
  base.cc boundary.cc buffer.cc control.cc device.cc dlpack.cc file.cc function.cc kernel.cc list.cc native.cc
  interop.cc program.cc queue.cc trace.cc view.cc)
target_compile_definitions(stridewise PRIVATE
  SW_BUILDING_CORE STRIDEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stridewise PUBLIC stridewise_headers PRIVATE stridewise_core stridewise_io)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[^ ]*undefined")
  # Telling a handle from another pointer means looking at things that are no objects.
  target_compile_options(stridewise PRIVATE -fno-sanitize=vptr)
endif()
stridewise_limit_exports(stridewise ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Drivers, threads and exit handlers outlive a dlclose.
  target_link_options(stridewise PRIVATE LINKER:-z,nodelete LINKER:--as-needed LINKER:-z,defs)
  # A linker with a sysroot does not follow the library's own search path to its dependencies.
  find_package(absl CONFIG REQUIRED)
  get_target_property(absl_library absl::strings LOCATION)
  cmake_path(GET absl_library PARENT_PATH dependency_folder)
  set(search LINKER:-rpath-link,${dependency_folder})
  if(SKBUILD)
    # Once installed, they lie beside it.
    set(search "$<BUILD_INTERFACE:${search}>"
      "$<INSTALL_INTERFACE:LINKER:-rpath-link,$<INSTALL_PREFIX>/lib>")
  endif()
  target_link_options(stridewise INTERFACE ${search})
endif()
