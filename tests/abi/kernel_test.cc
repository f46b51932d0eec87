// Kernels from text, through the C interface alone.

#include "tests/abi/support.h"

namespace sw::test {
namespace {

constexpr const char* kSource = R"(
BIAS = 0.5

def ends(row):
    return row[0] + row[-1]

def scaled_ends(table, scale, out):
    i = sw.global_id(0)
    out[i] = ends(table[i]) * scale + BIAS

def nothing():
    pass
)";

Owned<sw_function> Create(const char* source, const char* entry) {
  Owned<sw_function> kernel;
  Check(sw_kernel_create(source, entry, kernel.out()));
  return kernel;
}

TEST_P(DriverTest, RunsAKernelFromText) {
  Owned<sw_queue> queue;
  Check(sw_queue_create(device, queue.out()));
  const Owned<sw_view> out = Upload(device, {-1, -1, -1, -1});
  const Owned<sw_list> arguments = ListOf(Upload(device, Counting(12), {4, 3}), 2.0, out);
  const int64_t grid = 3;
  const int64_t workgroup = 2;
  Check(sw_kernel_dispatch(Create(kSource, "scaled_ends"), queue, arguments, 1, &grid, &workgroup));
  EXPECT_EQ(Download(out), (Floats{4.5, 16.5, 28.5, -1}));
}

TEST(KernelTest, IsAFunctionThatOnlyADispatchCalls) {
  const Owned<sw_function> kernel = Create(kSource, nullptr);
  sw_function_info info{sizeof info};
  Check(sw_function_describe(kernel, &info));
  EXPECT_STREQ(info.name, "nothing");
  const int64_t grid = 1;
  Check(sw_kernel_dispatch(kernel, nullptr, nullptr, 1, &grid, nullptr));
  EXPECT_TRUE(Fails(sw_function_call(kernel, nullptr, nullptr, nullptr, nullptr), SW_WRONG_TYPE,
                    "sw_kernel_dispatch"));
  Owned<sw_function> op;
  Check(sw_op_find("add", op.out()));
  EXPECT_TRUE(Fails(sw_kernel_dispatch(op, nullptr, nullptr, 1, &grid, nullptr), SW_WRONG_TYPE,
                    "add is no kernel"));
}

TEST(KernelTest, RefusesBadInput) {
  Owned<sw_function> none;
  EXPECT_TRUE(Fails(sw_kernel_create(nullptr, "k", none.out()), SW_INVALID_ARGUMENT, "'source'"));
  EXPECT_TRUE(Fails(sw_kernel_create(kSource, "k", none.out()), SW_NOT_FOUND, "no function 'k'"));
  EXPECT_TRUE(Fails(sw_kernel_create("def k(x):\n  x[0] = = 1", "k", none.out()),
                    SW_INVALID_ARGUMENT, "line 2, column 10: expected an expression, not '='"));

  const Owned<sw_function> kernel = Create(kSource, "scaled_ends");
  const Owned<sw_device> device = GetDevice("local-sync");
  const Owned<sw_view> table = Upload(device, Counting(4), {2, 2});
  const Owned<sw_list> arguments = ListOf(table, 1, Upload(device, Counting(3)));
  const int64_t grid = 3;
  EXPECT_TRUE(Fails(sw_kernel_dispatch(kernel, nullptr, arguments, 1, &grid, nullptr),
                    SW_OUT_OF_RANGE, "line 9, column 19: an index is out of range for axis 0"));
  EXPECT_TRUE(Fails(sw_kernel_dispatch(kernel, nullptr, arguments, 1, nullptr, nullptr),
                    SW_INVALID_ARGUMENT, "'grid' is null"));
  EXPECT_TRUE(
      Fails(sw_kernel_dispatch(kernel, nullptr, ListOf(table, device, table), 1, &grid, nullptr),
            SW_WRONG_TYPE, "argument 1 must be an array or a number, not a device"));
}

}  // namespace
}  // namespace sw::test
