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
  algorithms/join_host.cc
  algorithms/product/contraction_path.cc
  algorithms/product/cooperative.cc
  algorithms/product/correlation.cc
  algorithms/product/correlation_loops.cc
  algorithms/product/gpu.cc
  algorithms/product/host.cc
  algorithms/product/loops.cc
  algorithms/product/matmul.cc
  algorithms/product/vector_loops.cc
  algorithms/scan/gpu.cc
  algorithms/scan/host.cc
  algorithms/scan/scan.cc
  algorithms/scan/totals.cc
  algorithms/select/bins.cc
  algorithms/select/compaction.cc
  algorithms/select/duplicates.cc
  algorithms/select/fixed_point_sums.cc
  algorithms/select/radix_select.cc
  algorithms/select/ranks.cc
  algorithms/select/ranks_host.cc
  algorithms/select/scatter_host.cc
  algorithms/select/selection.cc
  algorithms/select/tally.cc
  algorithms/select/window.cc
  algorithms/sort/host.cc
  algorithms/sort/keys.cc
  algorithms/sort/merge_gpu.cc
  algorithms/sort/partition_host.cc
  algorithms/sort/quicksort_host.cc
  algorithms/sort/radix_gpu.cc
  algorithms/sort/search.cc
  algorithms/sort/search_host.cc
  algorithms/sort/sort.cc
  algorithms/tensors.cc
  base/cache.cc
  base/findings.cc
  base/interrupt.cc
  base/ledger.cc
  base/log.cc
  base/object.cc
  base/platform_posix.cc
  base/settings.cc
  base/status.cc
  base/timeline.cc
  base/timeline_file_posix.cc
  compiler/codegen/accumulator.cc
  compiler/codegen/clamp_indexes.cc
  compiler/codegen/compile.cc
  compiler/codegen/dispatch_writer.cc
  compiler/codegen/emit.cc
  compiler/codegen/emit_map.cc
  compiler/codegen/emit_reduction.cc
  compiler/codegen/emit_rows.cc
  compiler/codegen/emit_transpose.cc
  compiler/codegen/generic_kernel.cc
  compiler/codegen/generic_nest.cc
  compiler/codegen/host_routine.cc
  compiler/codegen/lower.cc
  compiler/codegen/nest_writer.cc
  compiler/codegen/team.cc
  compiler/fusion/domain.cc
  compiler/fusion/fusion.cc
  compiler/fusion/join_cost.cc
  compiler/fusion/loop_nest.cc
  compiler/fusion/mapping.cc
  compiler/fusion/nest_builder.cc
  compiler/fusion/overlap.cc
  compiler/fusion/pressure.cc
  compiler/fusion/repeated_checks.cc
  compiler/fusion/repeats.cc
  compiler/fusion/text.cc
  compiler/graph/control.cc
  compiler/graph/conversion.cc
  compiler/graph/float8.cc
  compiler/graph/graph.cc
  compiler/graph/half.cc
  compiler/graph/indexes.cc
  compiler/graph/promotion.cc
  compiler/graph/references.cc
  compiler/graph/text.cc
  compiler/schedule/merge.cc
  compiler/schedule/merge_rows.cc
  compiler/schedule/merge_short.cc
  compiler/schedule/order_keys.cc
  compiler/schedule/row_terms.cc
  compiler/schedule/schedule.cc
  compiler/schedule/shapes.cc
  compiler/schedule/split_guards.cc
  device/batch.cc
  device/command.cc
  device/device.cc
  device/driver.cc
  device/exit.cc
  device/kernel_store.cc
  device/pace.cc
  device/recording.cc
  device/semaphore.cc
  device/stream.cc
  device/stream_submit.cc
  device/stream_wait.cc
  device/stream_worker.cc
  device/track.cc
  device/traits.cc
  device/wrapped_uses.cc
  exchange/cuda_api_posix.cc
  exchange/cuda_copy.cc
  exchange/cuda_gpu.cc
  exchange/cuda_mapping.cc
  exchange/dlpack_export.cc
  exchange/dlpack_import.cc
  exchange/loan.cc
  function/captures.cc
  function/control.cc
  function/exported.cc
  function/function.cc
  function/fused_function.cc
  function/inline.cc
  function/long_join.cc
  function/masked.cc
  function/op_function.cc
  function/parsed_call.cc
  function/portable_kernel.cc
  function/provenance.cc
  function/samples.cc
  function/signature.cc
  function/size_formula.cc
  function/trace.cc
  function/trace_sizes.cc
  function/traced.cc
  function/transfers.cc
  function/user_kernel.cc
  language/analysis/interval.cc
  language/analysis/prune.cc
  language/launch.cc
  language/lowering/arithmetic.cc
  language/lowering/array.cc
  language/lowering/builtins.cc
  language/lowering/checked_dispatch.cc
  language/lowering/context.cc
  language/lowering/elementwise.cc
  language/lowering/expressions.cc
  language/lowering/join.cc
  language/lowering/loops.cc
  language/lowering/number.cc
  language/lowering/shadow.cc
  language/lowering/statements.cc
  language/lowering/work_items.cc
  language/syntax/expression_parser.cc
  language/syntax/lexer.cc
  language/syntax/parser.cc
  list.cc
  memory/allocation.cc
  memory/buffer.cc
  memory/buffer_native.cc
  memory/guards.cc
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
  ops/affine_view.cc
  ops/arrays.cc
  ops/checks.cc
  ops/control.cc
  ops/convolution.cc
  ops/creation.cc
  ops/creation_ranges.cc
  ops/cumulative.cc
  ops/dtypes.cc
  ops/einsum.cc
  ops/elementwise.cc
  ops/elementwise_functions.cc
  ops/elementwise_row.cc
  ops/gradient.cc
  ops/histograms.cc
  ops/indexing.cc
  ops/interpolation.cc
  ops/manipulation.cc
  ops/manipulation_edges.cc
  ops/nan_reductions.cc
  ops/op.cc
  ops/products.cc
  ops/quantiles.cc
  ops/random.cc
  ops/random_draws.cc
  ops/random_samplers.cc
  ops/random_stream.cc
  ops/reductions.cc
  ops/samples.cc
  ops/searching.cc
  ops/sets.cc
  ops/sorting.cc
  ops/statistics.cc
  ops/subscripts.cc
  plan/arena.cc
  plan/explain.cc
  plan/flow.cc
  plan/plan.cc
  plan/recorder.cc
  plan/replay.cc
  plan/run.cc
  plan/run_flow.cc
  plan/step_recorder.cc
  program/attributes.cc
  program/graph_builder.cc
  program/primitives.cc
  program/program.cc
  program/simplify.cc
  program/size_arithmetic.cc
  program/spec.cc
  program/text.cc)
target_link_libraries(stridewise_core
  PUBLIC stridewise_ir dlpack::dlpack
  PRIVATE stridewise_math stridewise_target_host stridewise_target_opencl stridewise_target_spirv
          absl::crc32c absl::fixed_array hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
# At -O2, GCC otherwise vectorises no loop of unknown length.
set_source_files_properties(algorithms/scan/host.cc algorithms/sort/host.cc PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  # It is all Highway's code, and takes a minute to instrument.
  set_source_files_properties(algorithms/sort/quicksort_host.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()

add_subdirectory(io)
add_subdirectory(native/spirv)
