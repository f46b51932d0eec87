#include "core/ops/float8.h"

#include <algorithm>
#include <array>

namespace sw {
namespace {

// Naming the exceptions makes a new op refuse float8 until it is known to be right.
constexpr auto kOpsThatOnlyMove = std::to_array<std::string_view>({
    "astype",
    "broadcast_arrays",
    "broadcast_to",
    "concat",
    "copy",
    "empty",
    "empty_like",
    "expand_dims",
    "eye",
    "flip",
    "full",
    "full_like",
    "index",
    "index_put",
    "matrix_transpose",
    "meshgrid",
    "moveaxis",
    "ones",
    "ones_like",
    "pad",
    "permute_dims",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "take",
    "take_along_axis",
    "tile",
    "tril",
    "triu",
    "unstack",
    "where",
    "zeros",
    "zeros_like",
});

void RefuseFloat8(DType dtype) {
  if (IsFloat8(dtype)) {
    Fail(SW_WRONG_TYPE, Name(dtype), " only stores numbers; compute in another dtype, such as ",
         "float32, and convert with astype");
  }
}

void RefuseFloat8(const OpCall& call) {
  RefuseFloat8(call.destination_dtype.value_or(DType::kNone));
  for (const Argument& argument : call.arguments) {
    if (const auto* dtype = std::get_if<DType>(&argument)) RefuseFloat8(*dtype);
    if (const auto* tensor = std::get_if<Tensor>(std::get_if<Operand>(&argument))) {
      RefuseFloat8(tensor->dtype);
    }
    if (const auto* tensors = std::get_if<Tensors>(&argument)) {
      for (const Tensor& tensor : *tensors) RefuseFloat8(tensor.dtype);
    }
  }
}

template <typename Result>
void Guard(std::function<Result(const OpCall&)>& step) {
  if (!step) return;
  step = [unguarded = std::move(step)](const OpCall& call) {
    RefuseFloat8(call);
    return unguarded(call);
  };
}

}  // namespace

void RefuseFloat8IfItComputes(Op& op) {
  if (std::ranges::count(kOpsThatOnlyMove, op.name) > 0) return;
  Guard(op.build);
  Guard(op.measure);
}

}  // namespace sw
