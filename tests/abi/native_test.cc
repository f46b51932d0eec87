// Native kernels through the C interface alone.

#include "tests/abi/support.h"

namespace sw::test {
namespace {

void SW_CALL Scale(void* const* arguments, int64_t first, int64_t end) {
  auto* x = static_cast<float*>(arguments[0]);
  for (int64_t i = first; i < end; ++i) x[i] *= *static_cast<const float*>(arguments[1]);
}

constexpr sw_native_kernel_source kHost = {
    .struct_size = sizeof kHost, .function = Scale, .signature = "float32* x, float32 a"};
constexpr sw_native_kernel_source kOpenCl = {
    .struct_size = sizeof kOpenCl,
    .opencl_c = "kernel void scale(global float* x, float a) { x[get_global_id(0)] *= a; }"};

TEST(NativeKernelTest, RunsOnAQueue) {
  for (const auto& [name, source] : {std::pair("local-task", kHost), {"opencl", kOpenCl}}) {
    const Owned<sw_device> device = GetDevice(name);
    Owned<sw_queue> queue;
    Check(sw_queue_create(device, queue.out()));
    const Owned<sw_view> x = Upload(device, Counting(4));
    {
      Owned<sw_function> kernel;
      Check(sw_kernel_create_native(&source, kernel.out()));
      const int64_t grid = 3;
      Check(sw_kernel_dispatch(kernel, queue, ListOf(x, 2.5), 1, &grid, nullptr));
    }
    EXPECT_EQ(Download(x), (Floats{0, 2.5, 5, 3})) << name;
  }
}

TEST(NativeKernelTest, IsRefusedByADriverWithoutTheFormat) {
  Owned<sw_function> kernel;
  Check(sw_kernel_create_native(&kOpenCl, kernel.out()));
  const Owned<sw_list> arguments = ListOf(Upload(GetDevice("small"), Counting(4)), 2.5);
  const int64_t grid = 4;
  EXPECT_TRUE(Fails(sw_kernel_dispatch(kernel, nullptr, arguments, 1, &grid, nullptr),
                    SW_UNSUPPORTED, "is OpenCL C, but small:0 takes only host functions"));
}

TEST(NativeKernelTest, ChecksItsSource) {
  Owned<sw_function> kernel;
  const auto create = [&](const sw_native_kernel_source& source) {
    return sw_kernel_create_native(&source, kernel.out());
  };
  EXPECT_TRUE(Fails(sw_kernel_create_native(nullptr, kernel.out()), SW_INVALID_ARGUMENT, "null"));
  EXPECT_TRUE(Fails(create({}), SW_INVALID_ARGUMENT, "struct_size is 0"));
  const sw_spirv_module module = {nullptr, 20};
  sw_native_kernel_source spirv = {.struct_size = sizeof spirv, .modules = &module};
  EXPECT_TRUE(Fails(create(spirv), SW_INVALID_ARGUMENT, "no SPIR-V module"));
  spirv.module_count = 1;
  EXPECT_TRUE(Fails(create(spirv), SW_INVALID_ARGUMENT, "null"));

  struct {
    sw_native_kernel_source source;
    int64_t newer_field;
  } newer = {kHost, 1};
  newer.source.struct_size = sizeof newer;
  EXPECT_TRUE(Fails(create(newer.source), SW_UNSUPPORTED, "does not know"));
  newer.newer_field = 0;
  Check(create(newer.source));
}

}  // namespace
}  // namespace sw::test
