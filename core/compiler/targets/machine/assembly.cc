#include "core/compiler/targets/machine/assembly.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_join.h"

namespace sw::machine {
namespace {

constexpr std::string_view kMetadata = R"(
!0 = !{i32 1}
!1 = !{!"branch_weights", i32 2000, i32 1}
!2 = !{!"branch_weights", i32 1, i32 2000}
)";

std::string ElementText(DType type) {
  switch (type) {
    case kPointer: return "ptr";
    case DType::kBool: return "i1";
    case DType::kFloat16: return "half";
    case DType::kFloat32: return "float";
    case DType::kFloat64: return "double";
    default: return absl::StrCat("i", Bits(type));
  }
}

int AlignmentOf(DType type) { return type == kPointer ? 8 : ItemSize(type); }

std::string VectorText(Type type, const std::function<int(int)>& lane_at) {
  const std::string element = ElementText(type.element);
  std::string text = "<";
  for (int lane = 0; lane < type.lanes; ++lane) {
    absl::StrAppend(&text, lane > 0 ? ", " : "", element, " ", lane_at(lane));
  }
  return text + ">";
}

}  // namespace

std::string Type::text() const {
  const std::string scalar = ElementText(element);
  return lanes == 1 ? scalar : absl::StrCat("<", lanes, " x ", scalar, ">");
}

Ssa Constant(Type type, uint64_t bits) {
  const int width = type.element == DType::kBool ? 1 : Bits(type.element);
  bits &= ~uint64_t{0} >> (64 - width);
  const std::string element = ElementText(type.element);
  std::string text = absl::StrCat(bits);
  if (IsFloat(type.element))
    text = absl::StrCat("bitcast (i", width, " ", text, " to ", element, ")");
  if (type.lanes > 1) text = absl::StrCat("splat (", element, " ", text, ")");
  return {std::move(text), type, bits};
}

Ssa FloatConstant(Type type, double number) {
  return Constant(type, type.element == DType::kFloat64
                            ? std::bit_cast<uint64_t>(number)
                            : std::bit_cast<uint32_t>(static_cast<float>(number)));
}

Ssa Iota(Type type) {
  return type.lanes == 1 ? Constant(type, 0) : Ssa{VectorText(type, std::identity()), type};
}

Ssa Assembly::Binary(std::string_view opcode, const Ssa& a, const Ssa& b) {
  const int lanes = a.type.lanes;
  if (a.type.element != DType::kBool || lanes <= mask_lanes_) {
    return Pure(a.type, opcode, " ", a, ", ", b.name);
  }
  const auto half = [&](int first) {
    const auto source = [&](int lane) { return first + lane; };
    const Ssa left = Shuffle(a, {}, lanes / 2, source);
    return Binary(opcode, left, Shuffle(b, {}, lanes / 2, source));
  };
  const Ssa low = half(0);
  return Shuffle(low, half(lanes / 2), lanes, std::identity());
}

Ssa Assembly::Compare(std::string_view predicate, const Ssa& a, const Ssa& b) {
  return Pure(a.type.With(DType::kBool), predicate, " ", a, ", ", b.name);
}

Ssa Assembly::Cast(std::string_view opcode, const Ssa& a, Type type) {
  if (a.type.text() == type.text()) return {a.name, type, a.bits};
  return Pure(type, opcode, " ", a, " to ", type.text());
}

Ssa Assembly::Resize(const Ssa& a, DType type) {
  const DType from = a.type.element;
  if (a.bits) {
    const int spare = IsSigned(from) ? 64 - Bits(from) : 0;
    return Constant(a.type.With(type), static_cast<int64_t>(*a.bits << spare) >> spare);
  }
  const char* extension = IsSigned(from) ? "sext" : "zext";
  return Cast(Bits(type) < Bits(from) ? "trunc" : extension, a, a.type.With(type));
}

Ssa Assembly::Select(const Ssa& condition, const Ssa& a, const Ssa& b) {
  return Pure(a.type, "select ", condition, ", ", a, ", ", b);
}

Ssa Assembly::Intrinsic(std::string_view name, std::initializer_list<Ssa> arguments) {
  const Type type = arguments.begin()->type;
  return Pure(type, "call ", type.text(), " @llvm.", name, "(", absl::StrJoin(arguments, ", "),
              ")");
}

Ssa Assembly::Splat(const Ssa& a, int lanes) {
  if (a.is_vector() || lanes == 1) return a;
  const Type type{a.type.element, lanes};
  if (a.bits) return Constant(type, *a.bits);
  const Ssa first = Pure(type, "insertelement ", type.text(), " poison, ", a, ", i32 0");
  return Pure(type, "shufflevector ", first, ", ", type.text(), " poison, <", lanes,
              " x i32> zeroinitializer");
}

Ssa Assembly::Shuffle(const Ssa& a, const Ssa& b, int lanes,
                      const std::function<int(int)>& source) {
  if (lanes == 1) return Extract(a, source(0));
  const Type indexes{DType::kInt32, lanes};
  return Pure({a.type.element, lanes}, "shufflevector ", a, ", ",
              b.exists() ? b : Constant(a.type, 0), ", ",
              Ssa{VectorText(indexes, source), indexes});
}

Ssa Assembly::Extract(const Ssa& vector, int lane) {
  if (!vector.is_vector()) return vector;
  return Pure({vector.type.element}, "extractelement ", vector, ", i32 ", lane);
}

Ssa Assembly::BitsOf(const Ssa& mask) {
  const int lanes = mask.type.lanes;
  const Ssa bits = Pure({DType::kInt64}, "bitcast ", mask, " to i", lanes);
  return lanes == 64 ? bits : Pure(bits.type, "zext i", lanes, " ", bits.name, " to i64");
}

Ssa Assembly::Any(const Ssa& mask) {
  if (!mask.is_vector()) return mask;
  return Pure({DType::kBool}, "call i1 @llvm.vector.reduce.or(", mask, ")");
}

Ssa Assembly::Element(const Ssa& pointer, DType type, const Ssa& index) {
  if (index.bits == 0 && !index.is_vector()) return pointer;
  return Pure(index.type.With(kPointer), "getelementptr ", ElementText(type), ", ", pointer, ", ",
              index);
}

Ssa Assembly::Offset(const Ssa& pointer, int64_t bytes) {
  return Element(pointer, DType::kUint8, Int64(bytes));
}

Ssa Assembly::Load(Type type, const Ssa& pointer) {
  return Impure(type, "load ", type.text(), ", ", pointer, ", align ", AlignmentOf(type.element));
}

void Assembly::Store(const Ssa& value, const Ssa& pointer) {
  Line("store ", value, ", ", pointer, ", align ", AlignmentOf(value.type.element));
}

Ssa Assembly::Variable(Type type) {
  Ssa pointer{absl::StrCat("%v", values_++)};
  AtEntry(absl::StrCat(pointer.name, " = alloca ", type.text()));
  return pointer;
}

Ssa Assembly::Variable(const Ssa& initial) {
  Ssa pointer = Variable(initial.type);
  Store(initial, pointer);
  return pointer;
}

void Assembly::If(const Ssa& condition, const Block& then, const Block& otherwise, Odds odds) {
  const int first = NewLabel();
  const int second = NewLabel();
  const int end = otherwise ? NewLabel() : second;
  const auto write = [&](int label, const Block& block) {
    Begin(label);
    InScope(block);
    Jump(end);
  };
  Branch(condition, first, second, odds);
  write(first, then);
  if (otherwise) write(second, otherwise);
  Begin(end);
}

Ssa Assembly::Choose(const Ssa& condition, const std::function<Ssa()>& then,
                     const std::function<Ssa()>& otherwise, Odds odds) {
  Type type;
  Ssa result;
  const auto first = [&] {
    const Ssa value = then();
    type = value.type;
    result = Variable(value);
  };
  If(condition, first, [&] { Store(otherwise(), result); }, odds);
  return Load(type, result);
}

void Assembly::Loop(const Block& body) {
  const int head = NewLabel();
  loop_exits_.push_back(NewLabel());
  Jump(head);
  Begin(head);
  InScope(body);
  Jump(head);
  Begin(loop_exits_.back());
  loop_exits_.pop_back();
}

void Assembly::BreakUnless(const Ssa& condition) {
  const int rest = NewLabel();
  Branch(condition, rest, loop_exits_.back(), Odds::kUnknown);
  Begin(rest);
}

void Assembly::Return(const Ssa& value) {
  Line("ret ", value);
  Begin(NewLabel());
}

Ssa Assembly::LastingVariable(const Ssa& initial) {
  Ssa variable = Variable(initial.type);
  AtEntry(absl::StrCat("store ", initial, ", ", variable));
  return variable;
}

Assembly::Tally Assembly::Rehearse(const Block& block) {
  const size_t length = body_.size();
  const Tally outer = std::exchange(tally_, {});
  InScope(block);
  body_.resize(length);
  return std::exchange(tally_, outer);
}

std::string Assembly::Finish(std::string_view header) && {
  return absl::StrCat(header, " {\n", entry_, body_, "  unreachable\n}\n", kMetadata);
}

Ssa Assembly::Share(Type type, std::string instruction) {
  const auto [entry, is_new] = shared_.try_emplace(instruction);
  if (is_new) {
    entry->second = Define(type, instruction).name;
    shared_order_.push_back(std::move(instruction));
  }
  return {entry->second, type};
}

Ssa Assembly::Define(Type type, std::string_view instruction) {
  Ssa value{absl::StrCat("%v", values_++), type};
  Line(value.name, " = ", instruction);
  if (value.is_vector()) {
    tally_.widest_element = std::max(tally_.widest_element, ItemSize(type.element));
  }
  return value;
}

void Assembly::InScope(const Block& block) {
  const size_t outer = shared_order_.size();
  block();
  for (; shared_order_.size() > outer; shared_order_.pop_back())
    shared_.erase(shared_order_.back());
}

void Assembly::Branch(const Ssa& condition, int then, int otherwise, Odds odds) {
  const std::string weights =
      odds == Odds::kUnknown ? "" : absl::StrCat(", !prof !", static_cast<int>(odds));
  Line("br ", condition, ", label %b", then, ", label %b", otherwise, weights);
}

}  // namespace sw::machine
