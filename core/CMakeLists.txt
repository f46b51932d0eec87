find_package(absl CONFIG REQUIRED)

# What the targets stand on, apart from the rest so that their tests need no device.
add_library(stridewise_ir STATIC
  base/dtype.cc
  compiler/ir/builder.cc
  compiler/ir/ir.cc
  compiler/ir/lower_teams.cc)
target_include_directories(stridewise_ir PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stridewise_ir PUBLIC
  stridewise_headers absl::flat_hash_map absl::inlined_vector absl::strings)

add_subdirectory(compiler/math)
add_subdirectory(compiler/targets/spirv)
add_subdirectory(compiler/targets/host)
