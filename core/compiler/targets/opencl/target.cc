// OpenCL C 1.2, with the calling convention of SW_FORMAT_OPENCL_C: a statement for each
// instruction.
//
// The built-in exp, log, tanh and pow may be 3 to 16 ULP off, and differ between vendors, so
// kernels use our own formulas.

#include "core/compiler/targets/target.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/compiler/targets/gpu.h"
#include "core/compiler/targets/opencl/arithmetic.h"

namespace sw {
namespace opencl {
namespace {

using absl::StrAppend;
using absl::StrCat;
using ir::Op;

constexpr uint32_t kConstantBytes = 8;

// The float32 estimates of division and square root that math::Expand refines. NVIDIA's compiler
// surrounds the plain operations with a scaling of extreme operands, which Expand does not need and
// which slows an option-pricing kernel by a quarter. No specification bounds the error of
// native_divide.
constexpr const char* kEstimates = R"(#ifdef __NV_CL_C_VERSION
float estimate_quotient(float a, float b) {
  float y;
  __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(b));
  return a * y;
}
float estimate_root(float a) {
  float y;
  __asm__("sqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(a));
  return y;
}
#else
#define estimate_quotient(a, b) (a / b)
#define estimate_root sqrt
#endif
)";

// Without cl_khr_fp16, a half can only be converted through a pointer.
constexpr const char* kHalves = R"(float decode_half(ushort bits) {
  return vload_half(0, (const __private half*)&bits);
}
ushort encode_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (__private half*)&bits);
  return bits;
}
)";

constexpr const char* kInt64Atomics =
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";

// OpenCL C 1.2 cannot add floats atomically, so this is NVIDIA's PTX.
std::string FloatAddDefinition(DType type) {
  const char* name = TypeName(type);
  const char* constraint = type == DType::kFloat64 ? "d" : "f";
  return StrCat(name, " atomic_add_", name, "(volatile __global ", name, "* p, ", name, " x) {\n  ",
                name, " old;\n  __asm__ volatile(\"atom.global.add.f", Bits(type),
                " %0, [%1], %2;\" : \"=", constraint, "\"(old) : \"l\"(p), \"", constraint,
                "\"(x) : \"memory\");\n  return old;\n}\n");
}

std::string AtomicFunction(ir::Atomic::Kind kind, DType type) {
  if (IsFloat(type)) return StrCat("atomic_add_", TypeName(type));
  constexpr std::array kNames = {"add", "min", "max", "xchg", "cmpxchg"};
  return StrCat(Bits(type) == 64 ? "atom_" : "atomic_", kNames[static_cast<size_t>(kind)]);
}

// The low half of a constant comes first in memory: the plugin offers no big-endian device.
std::string Param(DType type, uint64_t offset) {
  const std::string word = StrCat("constant", offset / kConstantBytes);
  if (Bits(type) == 64) return StrCat("as_", TypeName(type), "(", word, ")");
  return StrCat("as_", TypeName(type), "((uint)(", word, " >> ", offset % kConstantBytes * 8, "))");
}

std::string WithWord(const Value& vector, uint64_t place, const Value& word) {
  std::vector<std::string> words(ItemSize(vector.type) / sizeof(uint32_t));
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = i == place ? word.name : StrCat(vector.name, ".s", i);
  }
  return StrCat("(", TypeName(vector.type), ")(", absl::StrJoin(words, ", "), ")");
}

class Writer {
 public:
  Writer(const ir::Kernel& kernel, const TargetFeatures& features)
      : kernel_(kernel),
        features_(features),
        barriers_order_bindings_(BarriersOrderAnyBinding(kernel)) {}

  std::string Write() && {
    for (size_t i = 0; i < kernel_.local_arrays.size(); ++i) {
      const auto [type, length, is_private] = kernel_.local_arrays[i];
      has_float64_ |= type == DType::kFloat64;
      // The alignment lets compilers join accesses to neighbours into vectors.
      Line(StrCat(is_private ? "" : "__local ", TypeName(type), " array", i, "[", length,
                  "] __attribute__((aligned(16)));"));
    }
    for (ir::Id id = 0; id < std::ssize(kernel_.instructions); ++id) Instruction(id);
    return StrCat(Preamble(), Signature(), " {\n", body_, "}\n");
  }

 private:
  std::string Preamble() const {
    std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
    if (has_float64_) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    if (has_estimates_) text += kEstimates;
    if (has_halves_) text += kHalves;
    if (has_int64_atomics_) text += kInt64Atomics;
    for (const DType type : float_add_types_) text += FloatAddDefinition(type);
    // Bindings are untyped and may share memory.
    for (const DType type : element_types_) {
      StrAppend(&text, "typedef ", TypeName(type), " __attribute__((may_alias)) any_",
                TypeName(type), ";\n");
    }
    return text;
  }

  std::string Signature() const {
    std::vector<std::string> parameters;
    parameters.reserve(kernel_.bindings.size() + (kernel_.constant_bytes / kConstantBytes));
    for (size_t i = 0; i < kernel_.bindings.size(); ++i) {
      parameters.push_back(StrCat(AddressSpace(i), " uchar* memory", i, ", ulong offset", i));
    }
    for (uint32_t i = 0; i < kernel_.constant_bytes / kConstantBytes; ++i) {
      parameters.push_back(StrCat("ulong constant", i));
    }
    return StrCat("__kernel __attribute__((reqd_work_group_size(",
                  absl::StrJoin(kernel_.workgroup_size, ", "), ")))\nvoid ", kEntryPoint, "(",
                  absl::StrJoin(parameters, ", "), ")");
  }

  const char* AddressSpace(size_t binding) const {
    const bool is_written = (kernel_.bindings[binding].access & SW_ACCESS_WRITE) != 0;
    return is_written ? "__global" : "__global const";
  }

  Value ValueOf(ir::Id id) const {
    return id == ir::kNoId ? Value() : Value{StrCat("v", id), kernel_.instructions[id].type};
  }

  void Instruction(ir::Id id) {
    const ir::Instruction& instruction = kernel_.instructions[id];
    const auto [a, b, c] = instruction.operands;
    const Operands operands = {ValueOf(a), ValueOf(b), ValueOf(c)};
    has_float64_ |= instruction.type == DType::kFloat64;
    has_halves_ |= instruction.op == Op::kDecodeHalf || instruction.op == Op::kEncodeHalf;
    if (instruction.type == DType::kNone) {
      Statement(instruction, operands);
    } else {
      Line(StrCat(TypeName(instruction.type), " ", ValueOf(id).name, " = ",
                  Expression(instruction, operands), ";"));
    }
  }

  std::string Expression(const ir::Instruction& instruction, const Operands& operands) {
    const auto& [a, b, c] = operands;
    const uint64_t imm = instruction.imm;
    if (instruction.type == DType::kFloat32 && !features_.exact_division &&
        (instruction.op == Op::kDiv || instruction.op == Op::kSqrt)) {
      has_estimates_ = true;
      return instruction.op == Op::kDiv ? StrCat("estimate_quotient(", a.name, ", ", b.name, ")")
                                        : StrCat("estimate_root(", a.name, ")");
    }
    if (instruction.op == Op::kFma && instruction.type == DType::kFloat32 &&
        features_.emulated_fma && imm != math::kMustFuse) {
      return StrCat("mad(", a.name, ", ", b.name, ", ", c.name, ")");
    }
    switch (instruction.op) {
      case Op::kConstant: return Constant(instruction.type, imm);
      case Op::kParam: return Param(instruction.type, imm);
      case Op::kGroupId: return StrCat("get_group_id(", imm, ")");
      case Op::kLocalId: return StrCat("get_local_id(", imm, ")");
      case Op::kLoad: {
        const std::string element = Element(imm, instruction.type, a);
        return b.name.empty()
                   ? element
                   : StrCat(b.name, " ? ", element, " : ", Constant(instruction.type, 0));
      }
      case Op::kLocalLoad: return StrCat("array", imm, "[", a.name, "]");
      case Op::kAtomic: return Atomic(ir::Atomic::Decode(imm), instruction.type, operands);
      case Op::kExtract: return StrCat(a.name, ".s", imm);
      case Op::kInsert: return WithWord(a, imm, b);
      case Op::kVariable:
      case Op::kGet: return a.name;
      default: return Arithmetic(instruction.op, instruction.type, operands);
    }
  }

  void Statement(const ir::Instruction& instruction, const Operands& operands) {
    const auto& [a, b, c] = operands;
    const uint64_t imm = instruction.imm;
    switch (instruction.op) {
      case Op::kStore:
        Line(StrCat(c.name.empty() ? "" : StrCat("if (", c.name, ") "), Element(imm, b.type, a),
                    " = ", b.name, ";"));
        break;
      case Op::kLocalStore: Line(StrCat("array", imm, "[", a.name, "] = ", b.name, ";")); break;
      case Op::kBarrier:
        Line(StrCat("barrier(CLK_LOCAL_MEM_FENCE",
                    barriers_order_bindings_ ? " | CLK_GLOBAL_MEM_FENCE);" : ");"));
        break;
      case Op::kSet: Line(StrCat(a.name, " = ", b.name, ";")); break;
      case Op::kIf: Open(StrCat("if (", a.name, ")")); break;
      case Op::kElse:
        Close();
        Open("else");
        break;
      case Op::kLoop: Open("for (;;)"); break;
      case Op::kBreakUnless: Line(StrCat("if (!", a.name, ") break;")); break;
      case Op::kEndIf:
      case Op::kEndLoop: Close(); break;
      default: Fail(SW_INTERNAL, "IR op ", static_cast<int>(instruction.op), " has no type");
    }
  }

  std::string Atomic(ir::Atomic atomic, DType type, const Operands& operands) {
    const auto& [index, value, expected] = operands;
    if (IsFloat(type)) float_add_types_.insert(type);
    has_int64_atomics_ |= IsInteger(type) && Bits(type) == 64;
    const std::string pointer = atomic.is_local
                                    ? StrCat("&array", atomic.array, "[", index.name, "]")
                                    : StrCat("(volatile __global ", TypeName(type), "*)&",
                                             Element(atomic.array, type, index));
    return StrCat(AtomicFunction(atomic.kind, type), "(", pointer, ", ", expected.name,
                  expected.name.empty() ? "" : ", ", value.name, ")");
  }

  std::string Element(size_t binding, DType type, const Value& index) {
    element_types_.insert(type);
    return StrCat("((", AddressSpace(binding), " any_", TypeName(type), "*)(memory", binding,
                  " + offset", binding, "))[", index.name, "]");
  }

  void Line(const std::string& text) {
    StrAppend(&body_, std::string(2 * depth_, ' '), text, "\n");
  }

  void Open(const std::string& head) {
    Line(head + " {");
    ++depth_;
  }

  void Close() {
    --depth_;
    Line("}");
  }

  const ir::Kernel& kernel_;
  TargetFeatures features_;
  bool barriers_order_bindings_;
  std::string body_;
  size_t depth_ = 1;
  bool has_float64_ = false;
  bool has_estimates_ = false;
  bool has_halves_ = false;
  bool has_int64_atomics_ = false;
  std::set<DType> element_types_;
  std::set<DType> float_add_types_;
};

}  // namespace
}  // namespace opencl

TargetCode CompileForOpenCl(const ir::Kernel& kernel, const TargetFeatures& features) {
  const ir::Kernel lowered =
      LowerForGpu(kernel, features,
                  {.exact_division = features.exact_division, .exact_float64_division = true});
  return {.bytes = opencl::Writer(lowered, features).Write()};
}

}  // namespace sw
