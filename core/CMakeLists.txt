find_package(absl CONFIG REQUIRED)

# What the targets stand on, apart from the rest so that their tests need no device.
add_library(stridewise_ir STATIC
  base/dtype.cc
  compiler/ir/builder.cc
  compiler/ir/complex.cc
  compiler/ir/ir.cc
  compiler/ir/keep_subnormals.cc
  compiler/ir/legalize.cc
  compiler/ir/lower_atomics.cc
  compiler/ir/lower_halves.cc
  compiler/ir/lower_teams.cc
  compiler/ir/split_offsets.cc
  compiler/ir/text.cc)
target_include_directories(stridewise_ir PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stridewise_ir PUBLIC
  stridewise_headers absl::hash absl::inlined_vector absl::strings)

add_subdirectory(compiler/math)
add_library(stridewise_target_gpu STATIC compiler/targets/gpu.cc)
target_link_libraries(stridewise_target_gpu PUBLIC stridewise_math)
add_subdirectory(compiler/targets/spirv)
add_subdirectory(compiler/targets/opencl)
add_subdirectory(compiler/targets/host)

find_package(dlpack CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(stridewise_core STATIC
  algorithms/compaction.cc
  algorithms/duplicates.cc
  algorithms/join_host.cc
  algorithms/matmul.cc
  algorithms/matmul_gpu.cc
  algorithms/matmul_half.cc
  algorithms/matmul_host.cc
  algorithms/matmul_loops.cc
  algorithms/matmul_vector_loops.cc
  algorithms/scan.cc
  algorithms/scan_host.cc
  algorithms/scan_kernel.cc
  algorithms/scan_totals.cc
  algorithms/scatter_host.cc
  algorithms/search.cc
  algorithms/selection.cc
  algorithms/sort.cc
  algorithms/sort_digits.cc
  algorithms/sort_host.cc
  algorithms/sort_merge.cc
  algorithms/sort_vector.cc
  algorithms/tensors.cc
  base/cache.cc
  base/interrupt.cc
  base/log.cc
  base/object.cc
  base/platform_posix.cc
  base/settings.cc
  base/status.cc
  base/timeline.cc
  base/timeline_file_posix.cc
  compiler/accumulator.cc
  compiler/arena.cc
  compiler/clamp_indexes.cc
  compiler/compile.cc
  compiler/conversion.cc
  compiler/dispatch_writer.cc
  compiler/emit.cc
  compiler/emit_map.cc
  compiler/emit_reduction.cc
  compiler/emit_rows.cc
  compiler/emit_squares.cc
  compiler/explain.cc
  compiler/float8.cc
  compiler/fusion.cc
  compiler/graph.cc
  compiler/half.cc
  compiler/host_routine.cc
  compiler/kernel_writer.cc
  compiler/loop_nest.cc
  compiler/lower.cc
  compiler/mapping.cc
  compiler/merge.cc
  compiler/merge_rows.cc
  compiler/merge_short.cc
  compiler/nest_builder.cc
  compiler/order_keys.cc
  compiler/overlap.cc
  compiler/plan.cc
  compiler/plan_run.cc
  compiler/pressure.cc
  compiler/row_terms.cc
  compiler/schedule.cc
  compiler/schedule_shapes.cc
  compiler/team.cc
  device/command.cc
  device/device.cc
  device/driver.cc
  device/exit.cc
  device/kernel_store.cc
  device/pace.cc
  device/semaphore.cc
  device/stream.cc
  device/stream_submit.cc
  device/stream_wait.cc
  device/stream_worker.cc
  device/track.cc
  device/traits.cc
  device/wrapped_uses.cc
  exchange/arrays.cc
  exchange/cuda_api_posix.cc
  exchange/cuda_copy.cc
  exchange/cuda_gpu.cc
  exchange/cuda_mapping.cc
  exchange/dlpack_export.cc
  exchange/dlpack_import.cc
  exchange/loan.cc
  function/captures.cc
  function/function.cc
  function/fused_function.cc
  function/long_join.cc
  function/op_function.cc
  function/parsed_call.cc
  function/signature.cc
  function/trace.cc
  kernel/arithmetic.cc
  kernel/array.cc
  kernel/builtins.cc
  kernel/checked_dispatch.cc
  kernel/context.cc
  kernel/expression_parser.cc
  kernel/expressions.cc
  kernel/interval.cc
  kernel/join.cc
  kernel/kernel.cc
  kernel/lexer.cc
  kernel/loops.cc
  kernel/number.cc
  kernel/op_table.cc
  kernel/parser.cc
  kernel/portable.cc
  kernel/prune.cc
  kernel/shadow.cc
  kernel/statements.cc
  kernel/work_items.cc
  list.cc
  memory/allocation.cc
  memory/buffer.cc
  memory/buffer_native.cc
  memory/host_copy.cc
  memory/layout.cc
  memory/pool.cc
  memory/pool_idle.cc
  memory/transfer.cc
  memory/view.cc
  native/arguments.cc
  native/device_kernels.cc
  native/host_kernel.cc
  native/native_kernel.cc
  native/program.cc
  native/workgroups.cc
  ops/arrays.cc
  ops/creation.cc
  ops/creation_ranges.cc
  ops/cumulative.cc
  ops/dtypes.cc
  ops/elementwise.cc
  ops/elementwise_functions.cc
  ops/elementwise_row.cc
  ops/float8.cc
  ops/indexing.cc
  ops/manipulation.cc
  ops/manipulation_edges.cc
  ops/op.cc
  ops/products.cc
  ops/promotion.cc
  ops/random.cc
  ops/random_draws.cc
  ops/reductions.cc
  ops/searching.cc
  ops/sets.cc
  ops/sorting.cc
  ops/statistics.cc
  validation/findings.cc
  validation/guards.cc
  validation/handles.cc)
target_link_libraries(stridewise_core
  PUBLIC stridewise_ir dlpack::dlpack
  PRIVATE stridewise_math stridewise_target_host stridewise_target_opencl stridewise_target_spirv
          absl::crc32c absl::fixed_array hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
# At -O2, GCC otherwise vectorises no loop of unknown length.
set_source_files_properties(algorithms/scan_host.cc algorithms/sort_host.cc PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  # It is all Highway's code, and takes a minute to instrument.
  set_source_files_properties(algorithms/sort_vector.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()

add_subdirectory(io)
add_subdirectory(native/spirv)
