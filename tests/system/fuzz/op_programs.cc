#include "tests/system/fuzz/op_programs.h"

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

namespace stridewise::fuzz {
namespace {

// Appends an argument to a call, given the program's arrays.
using Argument = std::function<void(sw_list* call, const sw_list* arrays)>;
using Arguments = std::vector<Argument>;

enum Array : uint8_t { kVector, kMatrix, kIntegers, kBools, kIndex, kStack, kBytes };

// In the order of Array. The extent is a number or the name of a size.
template <typename Extent>
List Parameters(Extent n) {
  const auto spec = [](const char* name, sw_dtype dtype, const List& shape) {
    return MakeList(name, DType{dtype}, shape);
  };
  return MakeList(spec("v", SW_FLOAT32, MakeList(n)), spec("m", SW_FLOAT32, MakeList(n, n)),
                  spec("k", SW_INT32, MakeList(n)), spec("b", SW_BOOL, MakeList(n)),
                  spec("i", SW_INT32, MakeList()), spec("s", SW_FLOAT32, MakeList(n, n, n)),
                  spec("w", SW_INT8, MakeList(n, n)));
}

template <typename Value>
Argument Fixed(Value value) {
  return
      [value = std::move(value)](sw_list* call, const sw_list*) { internal::Append(call, value); };
}

Argument One(Array which) {
  return [which](sw_list* call, const sw_list* arrays) {
    internal::Append(call, ViewAt(arrays, which));
  };
}

Argument Several(Array which, size_t count) {
  return [which, count](sw_list* call, const sw_list* arrays) {
    internal::Append(call, std::vector(count, ViewAt(arrays, which)));
  };
}

Arguments CandidatesFor(sw_parameter_type type) {
  using Integers = std::vector<int>;
  switch (type) {
    case SW_PARAMETER_OPERAND:
    case SW_PARAMETER_ARRAY:
      return {One(kVector), One(kMatrix), One(kIntegers), One(kBools),
              One(kIndex),  One(kStack),  One(kBytes)};
    case SW_PARAMETER_ARRAYS: return {Several(kVector, 2), Several(kVector, 1)};
    case SW_PARAMETER_INDICES: return {Several(kIndex, 1)};
    case SW_PARAMETER_INTEGERS:
      return {Fixed(Integers{1}), Fixed(Integers{0}), Fixed(Integers{-1}), Fixed(Integers{}),
              Fixed(Integers{4})};
    case SW_PARAMETER_INTEGER_LISTS: return {Fixed(1), Fixed(std::vector<Integers>{{1}})};
    case SW_PARAMETER_DTYPE: return {Fixed(DType{SW_INT16})};
    case SW_PARAMETER_STRING: return {Fixed("i,i")};
    case SW_PARAMETER_BOOL: return {Fixed(true)};
    case SW_PARAMETER_DEVICE: return {};
    default: return {Fixed(1), Fixed(0)};
  }
}

// Tries the candidates for the op's parameters. At most one that has a default gets another value.
class Search {
 public:
  explicit Search(const char* name) : name_(name), op_(FindOp(name)) {
    Check(sw_function_describe(op_, &info_));
  }

  // Nothing if the op gives no arrays, or only ones whose shapes depend on values.
  std::optional<Function> Run() {
    if (info_.result_kind != SW_KIND_VIEW) return std::nullopt;
    for (int32_t optional = -1; optional < info_.parameter_count; ++optional) {
      if (!Complete(optional)) continue;
      const std::optional<Function> for_any_size = TryExport(Parameters("n"));
      return for_any_size ? for_any_size : TryExport(Parameters(kExtent));
    }
    if (depends_on_values_) return std::nullopt;
    throw std::logic_error(std::string("CandidatesFor has no arguments for ") + name_);
  }

 private:
  static constexpr int kExtent = 4;

  bool Complete(int32_t optional) {
    const auto next = static_cast<int32_t>(chosen_.size());
    if (next == info_.parameter_count) return TryExport(Parameters(kExtent)).has_value();
    sw_parameter_info parameter{sizeof parameter};
    Check(sw_function_parameter(op_, next, &parameter));
    const bool takes_default = parameter.default_value != nullptr && next != optional;
    for (Argument& each :
         takes_default ? Arguments{Fixed(nullptr)} : CandidatesFor(parameter.type)) {
      chosen_.push_back(std::move(each));
      if (Complete(optional)) return true;
      chosen_.pop_back();
    }
    return false;
  }

  std::optional<Function> TryExport(const List& parameters) {
    const auto body = [&](const sw_list* arrays) {
      const List call = MakeList();
      const List results = MakeList();
      for (const Argument& each : chosen_) each(call, arrays);
      Check(sw_function_call(op_, nullptr, call, nullptr, results));
      return ViewAt(results, 0);
    };
    try {
      return Export(name_, GetDevice("local-sync"), parameters, body);
    } catch (const Error& error) {
      if (error.code() == SW_INTERNAL) throw;
      depends_on_values_ = depends_on_values_ || error.code() == SW_INVALID_STATE;
      return std::nullopt;
    }
  }

  const char* name_;
  const Function op_;
  sw_function_info info_{sizeof info_};
  Arguments chosen_;
  bool depends_on_values_ = false;
};

}  // namespace

std::vector<Function> ProgramOfEachOp() {
  // The table leaves out the ops that only programs have. The saved seeds hold the rest of those.
  std::vector<const char*> names = {"view.dtype", "view.index", "view.indices"};
  List table;
  Check(sw_op_names(table.out()));
  int64_t count = 0;
  Check(sw_list_size(table, &count));
  for (int64_t i = 0; i < count; ++i) Check(sw_list_get_string(table, i, &names.emplace_back()));
  std::vector<Function> programs;
  for (const char* name : names) {
    if (std::optional<Function> program = Search(name).Run()) programs.push_back(*program);
  }
  return programs;
}

}  // namespace stridewise::fuzz
