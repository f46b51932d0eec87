find_package(nlohmann_json CONFIG REQUIRED)
find_package(zlib-ng CONFIG REQUIRED)

add_library(stridewise_io STATIC
  contents.cc
  elements.cc
  file.cc
  file_posix.cc
  formats.cc
  gaps.cc
  json.cc
  npy.cc
  npz.cc
  program_file.cc
  program_reader.cc
  program_writer.cc
  safetensors.cc
  safetensors_header.cc
  shards.cc
  shared_tensors.cc
  zip_reader.cc
  zip_writer.cc)
target_link_libraries(stridewise_io
  PUBLIC stridewise_core
  PRIVATE nlohmann_json::nlohmann_json zlib-ng::zlib)
stridewise_optimize_for_size(stridewise_io ".")
