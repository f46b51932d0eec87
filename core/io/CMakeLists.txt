find_package(miniz CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(stridewise_io STATIC
  contents.cc
  elements.cc
  file_posix.cc
  formats.cc
  npy.cc
  npz.cc
  safetensors.cc
  safetensors_header.cc)
target_link_libraries(stridewise_io
  PUBLIC stridewise_core
  PRIVATE miniz::miniz nlohmann_json::nlohmann_json)
