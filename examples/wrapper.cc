// The C++ wrapper: an op, a fused function, a program and a kernel.
//
//   wrapper [DEVICE]      for example: wrapper vulkan
#include <cstdlib>
#include <iostream>
#include <stridewise/stridewise.hpp>
#include <vector>

namespace sw = stridewise;

namespace {

constexpr const char* kReverseRows = R"(
def reverse_rows(x, out):
    i, j = sw.global_id(0), sw.global_id(1)
    out[i, j] = x[i, x.shape[1] - 1 - j]
)";

void Print(const char* label, const sw::View& view) {
  std::cout << label << ':';
  for (const float value : sw::ToHost<float>(view)) std::cout << ' ' << value;
  std::cout << '\n';
}

void Run(const sw::Device& device) {
  const sw::View x = sw::FromHost(device, {2, 3}, std::vector<float>{1, 1, 2, 1, 3, 4});
  Print("sums", sw::Op("sum", x, 1));

  const sw::Function shares = sw::Fuse("shares", [](const sw_list* arguments) {
    const sw::View rows = sw::ViewAt(arguments, 0);
    return sw::Op("divide", rows, sw::Op("sum", rows, 1, /*dtype=*/nullptr, /*keepdims=*/true));
  });
  Print("shares", sw::ViewAt(sw::Call(shares, x), 0));

  const sw::List rows = sw::MakeList("x", sw::DType{SW_FLOAT32}, sw::MakeList("n", "m"));
  const sw::Function means = sw::Export("means", device, sw::MakeList(rows), [](auto* arguments) {
    const sw::View matrix = sw::ViewAt(arguments, 0);
    const sw::View n = sw::ViewAt(sw::Sizes(matrix), 0);
    return sw::Op("divide", sw::Op("sum", matrix, 0), n);
  });
  Print("means", sw::ViewAt(sw::Call(means, x), 0));

  const sw::View reversed = sw::Op("empty_like", x);
  sw::Dispatch(sw::MakeKernel(kReverseRows), sw::Shape(x), x, reversed);
  Print("reversed", reversed);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Run(sw::GetDevice(argc > 1 ? argv[1] : nullptr));
  } catch (const sw::Error& error) {
    std::cerr << "wrapper: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
