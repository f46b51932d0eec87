// A graph as text, for people.

#include <bit>
#include <charconv>
#include <cmath>

#include "absl/strings/str_join.h"
#include "core/compiler/graph/control.h"
#include "core/compiler/graph/graph.h"

namespace sw {
namespace {

// The shortest digits that tell it from all other floats, and from any integer.
std::string FloatText(double value) {
  if (std::isnan(value))
    return absl::StrCat("nan(0x", absl::Hex(std::bit_cast<uint64_t>(value)), ")");
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// As in "s2:float32[4:8, 8:1]+3": the storage, the extent and stride of each axis, and the offset.
std::string TensorText(const Tensor& tensor) {
  std::vector<std::string> axes;
  axes.reserve(tensor.layout.rank());
  for (size_t axis = 0; axis < tensor.layout.rank(); ++axis) {
    axes.push_back(absl::StrCat(tensor.shape()[axis], ":", tensor.layout.strides[axis]));
  }
  return absl::StrCat("s", tensor.storage, ":", Name(tensor.dtype), "[", absl::StrJoin(axes, ", "),
                      "]",
                      tensor.layout.offset == 0 ? "" : absl::StrCat("+", tensor.layout.offset));
}

void AppendOperand(std::string* out, const Operand& operand) {
  const auto* tensor = std::get_if<Tensor>(&operand);
  *out += tensor != nullptr ? TensorText(*tensor) : ToText(std::get<Scalar>(operand));
}

const char* KindText(const Node& node) {
  switch (node.kind) {
    case Node::Kind::kMap:
      if (node.is_product()) return "product";
      return node.reduction ? "reduce" : "map";
    case Node::Kind::kIota: return "iota";
    case Node::Kind::kGather: return "gather";
    case Node::Kind::kScatter: return "scatter";
    case Node::Kind::kJoin: return "join";
    case Node::Kind::kRoutine: return "routine";
    default: return "check";
  }
}

}  // namespace

std::string ToText(const Scalar& scalar) {
  const auto text = []<typename T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "True" : "False";
    } else if constexpr (std::is_same_v<T, double>) {
      return FloatText(value);
    } else if constexpr (std::is_same_v<T, Complex>) {
      return absl::StrCat("complex(", FloatText(value.real), ", ", FloatText(value.imaginary), ")");
    } else if constexpr (std::is_same_v<T, RuntimeFloat>) {
      return absl::StrCat("f", value.index);
    } else if constexpr (std::is_same_v<T, RuntimeComplex>) {
      return absl::StrCat("complex(f", value.real.index, ", f", value.imaginary.index, ")");
    } else {
      return absl::StrCat(value);
    }
  };
  return std::visit(text, scalar);
}

std::string ToText(const Control& control) {
  const auto append_binding = [](std::string* out, const Control::Binding& binding) {
    absl::StrAppend(out, "s", binding.reference.storage, " = ", TensorText(binding.source));
    if (binding.original) absl::StrAppend(out, " for s", binding.original->storage);
  };
  const std::string operands = absl::StrJoin(control.operands, ", ", AppendOperand);
  switch (control.kind) {
    case Control::Kind::kBind:
      if (control.bindings.empty()) return "bind";
      return absl::StrCat("bind ", absl::StrJoin(control.bindings, ", ", append_binding),
                          operands.empty() ? "" : " moved by ", operands);
    case Control::Kind::kFor:
      return absl::StrCat("for f", control.counter.index, " in range(", operands, ")");
    case Control::Kind::kLoop: return "loop";
    case Control::Kind::kWhile: return "while " + operands;
    case Control::Kind::kIf: return "if " + operands;
    case Control::Kind::kElse: return "else";
    default: return "end";
  }
}

std::string ToText(const Node& node) {
  if (node.control) return ToText(*node.control) + "\n";
  std::string targets = node.is_opaque() ? "" : TensorText(node.target);
  if (node.routine) targets = absl::StrJoin(node.routine->writes, ", ", AppendOperand);
  const std::string inputs = absl::StrJoin(
      node.inputs, ", ", [](std::string* out, const Input& in) { AppendOperand(out, in.source); });
  return absl::StrCat(targets, targets.empty() ? "" : " = ", KindText(node), " ", node.op, "(",
                      inputs, ")\n");
}

std::string ToText(const Graph& graph, std::span<const Operand> results) {
  std::string text;
  for (const Node& node : graph.nodes()) text += ToText(node);
  return absl::StrCat(text, results.empty() ? "return" : "return ",
                      absl::StrJoin(results, ", ", AppendOperand), "\n");
}

}  // namespace sw
