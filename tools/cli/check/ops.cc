// One check for each op that the library lists, with those of the ops that create and rearrange.

#include "ops.h"

namespace sw::cli {
namespace {

View Create(sw_device* device, const char* op, const std::vector<Argument>& extra = {}) {
  std::vector<Argument> arguments = {Shape{kRows, kColumns}, sw_dtype{SW_FLOAT32}, device};
  arguments.insert(arguments.begin() + 1, extra.begin(), extra.end());
  // Leaves other values in the memory that the pool will hand out.
  Upload(device, RandomBytes(kCount * sizeof(float), 4));
  return Call(op, arguments);
}

void ExpectConstant(sw_view* view, double value) {
  ExpectValues(view, SW_FLOAT32, Values(kCount, value), "the new array");
}

// Applies the op to the transpose of a matrix whose elements are their own positions.
void ExpectRearranged(sw_device* device, const char* op, const Shape& argument, int64_t count,
                      int64_t (*position)(int64_t)) {
  const Values x = Tabulate(kCount, [](int64_t i) { return static_cast<double>(i); });
  const View transposed =
      ViewOf(Upload(device, Encode(SW_INT32, x)), SW_INT32, {kColumns, kRows}, {1, kColumns});
  ExpectValues(Call(op, {transposed, argument}), SW_INT32,
               Tabulate(count, [&](int64_t i) { return x[position(i)]; }), op);
}

int64_t Transposed(int64_t i) { return (i % kRows * kColumns) + (i % kCount / kRows); }

Checks OpChecks() {
  using D = sw_device*;
  Checks checks = {
      {"zeros", [](D d) { ExpectConstant(Create(d, "zeros"), 0); }},
      {"ones", [](D d) { ExpectConstant(Create(d, "ones"), 1); }},
      {"full", [](D d) { ExpectConstant(Create(d, "full", {-2.5}), -2.5); }},
      {"empty", [](D d) { ExpectConstant(Call("copy", {7.0}, Create(d, "empty")), 7); }},
      {"reshape", [](D d) { ExpectRearranged(d, "reshape", {-1}, kCount, Transposed); }},
      {"permute_dims",
       [](D d) {
         ExpectRearranged(d, "permute_dims", {1, 0}, kCount, [](int64_t i) { return i; });
       }},
      {"broadcast_to",
       [](D d) {
         ExpectRearranged(d, "broadcast_to", {2, kColumns, kRows}, 2 * kCount, Transposed);
       }},
  };
  AddElementwiseChecks(checks);
  AddAlgorithmChecks(checks);
  return checks;
}

}  // namespace

void AddOpChecks(Suite& suite) {
  Checks checks = OpChecks();
  List names;
  Check(sw_op_names(names.out()));
  for (int64_t i = 0; i < client::SizeOf(names); ++i) {
    const std::string name = client::StringAt(names, i);
    const auto example = [name](sw_device* device) { CheckExample(device, name); };
    suite.push_back({"ops." + name, checks.try_emplace(name, example).first->second});
  }
}

}  // namespace sw::cli
