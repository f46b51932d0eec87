// A small worked example of each op that is made of the kernels that the other checks try harder.

#include <algorithm>
#include <limits>

#include "ops.h"

namespace sw::cli {
namespace {

struct Example {
  const char* op;
  std::vector<Argument> arguments;
  std::vector<Values> results;  // the elements of each; one for a result that is no array
  bool needs_host = false;      // so that a device whose kernels run elsewhere refuses it
};

std::vector<Example> Examples(sw_device* d) {
  const auto ints = [&](const Values& values, const Shape& shape = {}) {
    return ToDevice(d, SW_INT32, values, shape);
  };
  const auto n = [](int64_t value) { return Argument(value); };
  const auto list = [](const std::vector<Argument>& items) { return Argument(ListOf(items)); };
  const View m = ints({1, 2, 3, 4, 5, 6}, {2, 3});
  const View v = ints({3, 0, 3, 1});
  const View pair = ints({1, 0});
  const View two = ViewOf(Describe(ints({2})).buffer, SW_INT32, {});
  const View reals = ToDevice(d, SW_FLOAT32, {1, 5, 1, 5});
  const View complex = ViewOf(Describe(reals).buffer, SW_COMPLEX64, {2});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const View gaps = ToDevice(d, SW_FLOAT32, {nan, 5, -nan, -3});
  const Argument f32 = sw_dtype{SW_FLOAT32};
  const Argument none = View();
  return {
      {"affine_view", {m, Shape{2}, list({Shape{1, 1}})}, {{1, 5}}},
      {"all", {v}, {{0}}},
      {"any", {v}, {{1}}},
      {"arange", {n(1), n(8), n(3), f32, d}, {{1, 4, 7}}},
      {"broadcast_arrays", {list({pair, ints({7})})}, {{1, 0}, {7, 7}}},
      {"broadcast_shapes", {list({Shape{2, 1}, Shape{3}})}, {{2}, {3}}},
      {"can_cast", {f32, sw_dtype{SW_COMPLEX64}}, {{1}}},
      {"concat", {list({pair, v})}, {{1, 0, 3, 0, 3, 1}}},
      {"contraction_path",
       {std::string("ij,jk,k"), list({Shape{9, 9}, Shape{9, 9}, Shape{9}})},
       {{1}, {2}, {0}, {1}}},
      {"correlate", {v, ints({1, 2})}, {{3, 6, 5}}},
      {"count_nonzero", {v}, {{3}}},
      {"cumulative_prod", {m, n(1)}, {{1, 2, 6, 4, 20, 120}}},
      {"diff", {v}, {{-3, 3, -2}}},
      {"digitize", {v, pair}, {{0, 1, 0, 0}}},
      {"einsum", {std::string("ij,kj,k->i"), list({m, m, pair})}, {{14, 32}}},
      {"empty_like", {ints({}, {0, 2})}, {{}}},
      {"expand_dims", {pair, n(0)}, {{1, 0}}},
      {"eye", {n(2), n(3), n(1), f32, d}, {{0, 1, 0, 0, 0, 1}}},
      {"finfo",
       {sw_dtype{SW_FLOAT16}},
       {{16}, {0x1p-10}, {65504}, {-65504}, {0x1p-14}, {SW_FLOAT16}}},
      {"fftn", {reals}, {{12, 0, 0, 0, -8, 0, 0, 0}}},
      {"flip", {v}, {{1, 3, 0, 3}}},
      {"full_like", {pair, n(9)}, {{9, 9}}},
      {"gradient", {reals, 0.5}, {{8, 0, 0, 8}}},
      {"histogram_bin_edges", {reals, n(2)}, {{1, 3, 5}}},
      {"ifftn", {complex}, {{1, 5, 0, 0}}},
      {"iinfo", {sw_dtype{SW_INT8}}, {{8}, {127}, {-128}, {SW_INT8}}},
      {"imag", {complex}, {{5, 5}}},
      {"index", {m, list({none, pair})}, {{2, 1, 5, 4}}},
      {"index_put", {ints({0, 0, 0, 0}), list({v}), ints({5, 6, 7, 8})}, {{6, 8, 0, 7}}},
      {"interp", {v, ints({0, 2}), ints({4, 8})}, {{8, 4, 8, 6}}},
      {"irfftn", {reals, n(4)}, {{3, 0, -2, 0}}},
      {"isdtype", {f32, f32}, {{1}}},
      {"isin", {v, pair}, {{0, 1, 0, 1}}},
      {"linspace", {1.0, 2.0, n(3), f32, d}, {{1, 1.5, 2}}},
      {"matrix_transpose", {m}, {{1, 4, 2, 5, 3, 6}}},
      {"meshgrid", {list({pair, ints({7, 8})})}, {{1, 0, 1, 0}, {7, 7, 8, 8}}},
      {"moveaxis", {m, n(0), n(1)}, {{1, 4, 2, 5, 3, 6}}},
      {"nanargmax", {gaps}, {{1}}},
      {"nanargmin", {gaps}, {{3}}},
      {"nancumprod", {gaps}, {{1, 5, 5, -15}}},
      {"nancumsum", {gaps}, {{0, 5, 5, 2}}},
      {"nanmax", {gaps}, {{5}}},
      {"nanmean", {gaps}, {{1}}},
      {"nanmin", {gaps}, {{-3}}},
      {"nanprod", {gaps}, {{-15}}},
      {"nanstd", {gaps}, {{4}}},
      {"nansum", {gaps}, {{2}}},
      {"nanvar", {gaps}, {{16}}},
      {"nonzero", {v}, {{0, 2, 3}}},
      {"ones_like", {pair}, {{1, 1}}},
      {"pad", {pair, n(1)}, {{0, 1, 0, 0}}},
      {"prod", {m}, {{720}}},
      {"put_window", {ints({0, 0, 0, 0}), two, pair}, {{0, 0, 1, 0}}},
      {"real", {complex}, {{1, 1}}},
      {"repeat", {reals, v}, {{1, 1, 1, 1, 1, 1, 5}}},
      {"result_type", {list({sw_dtype{SW_INT8}, sw_dtype{SW_UINT8}})}, {{SW_INT16}}},
      {"rfftn", {reals}, {{12, 0, 0, 0, -8, 0}}},
      {"roll", {v, n(1)}, {{1, 3, 0, 3}}},
      {"searchsorted", {ints({0, 2, 4}), v}, {{2, 0, 2, 1}}},
      {"squeeze", {ints({4, 5}, {1, 2}), n(0)}, {{4, 5}}},
      {"stack", {list({pair, ints({7, 8})}), n(1)}, {{1, 7, 0, 8}}},
      {"std", {reals}, {{2}}},
      {"take_along_axis", {m, ints({2, 0}, {2, 1})}, {{3, 4}}},
      {"take_window", {v, two, n(2)}, {{3, 1}}},
      {"tensordot", {m, m}, {{91}}},
      {"tile", {pair, Shape{2}}, {{1, 0, 1, 0}}},
      {"tril", {m}, {{1, 0, 0, 4, 5, 0}}},
      {"triu", {m}, {{1, 2, 3, 0, 5, 6}}},
      {"unique_all", {v}, {{0, 1, 3}, {1, 3, 0}, {2, 0, 2, 1}, {1, 1, 2}}},
      {"unique_counts", {v}, {{0, 1, 3}, {1, 1, 2}}},
      {"unique_inverse", {v}, {{0, 1, 3}, {2, 0, 2, 1}}},
      {"unique_values", {v}, {{0, 1, 3}}},
      {"unstack", {m}, {{1, 2, 3}, {4, 5, 6}}},
      {"var", {reals}, {{4}}},
      {"vecdot", {m, m}, {{14, 77}}},
      {"zeros_like", {pair}, {{0, 0}}},
  };
}

std::vector<Example> LayerExamples(sw_device* d) {
  const auto floats = [&](const Values& values, const Shape& shape) {
    return ToDevice(d, SW_FLOAT32, values, shape);
  };
  return {
      {"attention",
       {floats({0, 0}, {1, 2}), floats({1, 2, 3, 4}, {2, 2}), floats({1, 5}, {2, 1})},
       {{3}}},
      {"avg_pool", {floats({1, 3, 2, 8}, {1, 1, 4}), int64_t{2}}, {{2, 5}}},
      {"conv",
       {ToDevice(d, SW_INT32, {1, 2, 3, 4, 5, 6}, {1, 2, 3}),
        ToDevice(d, SW_INT32, {1, 0, 0, 1, 0, 1, 1, 0}, {2, 2, 2})},
       {{6, 8, 6, 8}}},
      {"max_pool", {ToDevice(d, SW_INT32, {1, 3, 8, 2}, {1, 1, 4}), int64_t{2}}, {{3, 8}}},
      {"quantized_matmul",
       {floats({1, 2}, {2}), ToDevice(d, SW_INT8, {3, -4}, {1, 2}), floats({0.5}, {1, 1})},
       {{-2.5}}},
  };
}

// The matrices are such that every step is exact.
std::vector<Example> LinalgExamples(sw_device* d) {
  const auto matrix = [&](const Values& values) { return ToDevice(d, SW_FLOAT32, values, {2, 2}); };
  const View definite = matrix({4, 2, 2, 2});
  const View diagonal = matrix({4, 0, 0, 2});
  const View swap = matrix({0, 2, 1, 0});
  const View sides = ToDevice(d, SW_FLOAT32, {8, 6});
  return {
      {"linalg_cholesky", {definite}, {{2, 0, 1, 1}}},
      {"linalg_det", {swap}, {{-2}}},
      {"linalg_eig", {diagonal}, {{4, 0, 2, 0}, {1, 0, 0, 0, 0, 0, 1, 0}}, /*needs_host=*/true},
      {"linalg_eigh", {diagonal}, {{2, 4}, {0, 1, 1, 0}}},
      {"linalg_eigvals", {diagonal}, {{4, 0, 2, 0}}, /*needs_host=*/true},
      {"linalg_eigvalsh", {matrix({2, 1, 1, 2})}, {{1, 3}}},
      {"linalg_inv", {definite}, {{0.5, -0.5, -0.5, 1}}},
      {"linalg_lu", {matrix({2, 3, 4, 2})}, {{1, 0}, {1, 0, 0.5, 1}, {4, 2, 0, 2}}},
      {"linalg_qr", {swap}, {{0, -1, -1, 0}, {-1, 0, 0, -2}}},
      {"linalg_qr_r", {swap}, {{-1, 0, 0, -2}}},
      {"linalg_rank", {sides, 7.0}, {{1}}},
      {"linalg_slogdet", {matrix({0, 1, 1, 0})}, {{-1}, {0}}},
      {"linalg_solve", {definite, sides}, {{1, 2}}},
      {"linalg_solve_triangular", {definite, sides}, {{0.5, 3}}},
      {"linalg_svd", {swap}, {{1, 0, 0, 1}, {2, 1}, {0, 1, 1, 0}}},
      {"linalg_svdvals", {swap}, {{2, 1}}},
  };
}

template <typename T>
Values NumberAt(sw_status*(SW_CALL* get)(const sw_list*, int64_t, T*), const sw_list* list,
                int64_t index) {
  T value{};
  Check(get(list, index, &value));
  return {static_cast<double>(value)};
}

Values ValuesAt(const sw_list* list, int64_t index) {
  sw_kind kind = SW_KIND_NULL;
  Check(sw_list_kind(list, index, &kind));
  switch (kind) {
    case SW_KIND_BOOL: return NumberAt(sw_list_get_bool, list, index);
    case SW_KIND_INT64: return NumberAt(sw_list_get_int64, list, index);
    case SW_KIND_UINT64: return NumberAt(sw_list_get_uint64, list, index);
    case SW_KIND_FLOAT64: return NumberAt(sw_list_get_float64, list, index);
    case SW_KIND_DTYPE: return NumberAt(sw_list_get_dtype, list, index);
    default: return Read(ViewAt(list, index));
  }
}

}  // namespace

void CheckExample(sw_device* device, const std::string& op) {
  // Comparisons give bools, which are stored as bytes.
  Require(device, SW_BOOL);
  std::vector<Example> examples = Examples(device);
  std::ranges::move(LayerExamples(device), std::back_inserter(examples));
  std::ranges::move(LinalgExamples(device), std::back_inserter(examples));
  const auto example = std::ranges::find(examples, op, &Example::op);
  Expect(example != examples.end(), "the suite has no case for this op");
  const List results = ListOf({});
  sw_status* status = sw_op_call(op.c_str(), nullptr, ListOf(example->arguments), nullptr, results);
  if (example->needs_host && sw_status_code(status) == SW_UNSUPPORTED) {
    sw_status_release(status);
    const char* name = nullptr;
    Check(sw_device_name(device, &name));
    return Expect(!std::string_view(name).starts_with("local-"), "a CPU driver refuses it");
  }
  Check(status);
  Expect(client::SizeOf(results) == std::ssize(example->results),
         Text("there are ", client::SizeOf(results), " results"));
  for (int64_t i = 0; i < client::SizeOf(results); ++i) {
    Expect(ValuesAt(results, i) == example->results[i],
           Text("result ", i, " of a small example is wrong"));
  }
}

}  // namespace sw::cli
