// Writes the body of one function in LLVM's assembly language. The core thus needs no header of
// LLVM's, and the text serves as the key of the compiled code.
//
//   Assembly a;
//   const Ssa x = a.Load({DType::kFloat32, 16}, pointer);
//   a.Store(a.Binary("fadd", x, x), pointer);
//
// Pure instructions are shared within a block and the blocks inside it. Values leave a block
// through variables, which LLVM puts into registers. Nothing written through these functions may
// give poison, since inactive lanes compute on anything and are only masked afterwards.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/dtype.h"
#include "core/base/hash_tables.h"

namespace sw::machine {

inline constexpr DType kPointer = DType::kNone;

// A scalar, if it has one lane, or else a vector.
struct Type {
  DType element = kPointer;
  int lanes = 1;

  Type With(DType other) const { return {other, lanes}; }
  std::string text() const;
};

// A value of LLVM's. A default-constructed one marks an absent operand.
struct Ssa {
  std::string name;
  Type type;
  std::optional<uint64_t> bits;  // of each lane, if it is a constant

  bool exists() const { return !name.empty(); }
  bool is_vector() const { return type.lanes > 1; }

  // It prints as an operand does, with its type.
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Ssa& value) {
    sink.Append(absl::StrCat(value.type.text(), " ", value.name));
  }
};

// All of its lanes have these bits.
Ssa Constant(Type type, uint64_t bits);
Ssa FloatConstant(Type type, double number);
inline Ssa Int64(int64_t number) { return Constant({DType::kInt64}, number); }
// The integers 0, 1, 2 and so on.
Ssa Iota(Type type);

class Assembly {
 public:
  using Block = std::function<void()>;
  enum class Odds : uint8_t { kUnknown, kLikely, kUnlikely };

  // Logic on longer masks is written in parts of so many lanes, which should be those of one
  // register. LLVM would otherwise pack the results of comparisons, only to unpack them for
  // selects.
  void set_mask_lanes(int lanes) { mask_lanes_ = lanes; }

  // ---- Pure instructions ----

  Ssa Binary(std::string_view opcode, const Ssa& a, const Ssa& b);
  // The predicate includes its instruction, as in "icmp slt".
  Ssa Compare(std::string_view predicate, const Ssa& a, const Ssa& b);
  Ssa Cast(std::string_view opcode, const Ssa& a, Type type);
  // Between integers. The source's type tells whether to extend its sign.
  Ssa Resize(const Ssa& a, DType type);
  Ssa Bitcast(const Ssa& a, DType type) { return Cast("bitcast", a, a.type.With(type)); }
  Ssa Select(const Ssa& condition, const Ssa& a, const Ssa& b);
  Ssa Not(const Ssa& a) { return Binary("xor", a, Constant(a.type, ~uint64_t{0})); }
  // Calls llvm.`name`, whose result has the type of its first argument.
  Ssa Intrinsic(std::string_view name, std::initializer_list<Ssa> arguments);
  // A vector stays as it is.
  Ssa Splat(const Ssa& a, int lanes);
  // Lane i of the result is lane source(i) of a followed by b. Without b, those are zeros.
  Ssa Shuffle(const Ssa& a, const Ssa& b, int lanes, const std::function<int(int)>& source);
  Ssa Extract(const Ssa& vector, int lane);
  // A mask as the low bits of an int64.
  Ssa BitsOf(const Ssa& mask);
  Ssa Any(const Ssa& mask);
  // The address of an element, or with a vector of indexes, a vector of addresses.
  Ssa Element(const Ssa& pointer, DType type, const Ssa& index);
  Ssa Offset(const Ssa& pointer, int64_t bytes);

  template <typename... Parts>
  Ssa Pure(Type type, const Parts&... parts) {
    return Share(type, absl::StrCat(parts...));
  }

  // ---- Effects ----

  Ssa Load(Type type, const Ssa& pointer);
  void Store(const Ssa& value, const Ssa& pointer);
  // Returns the address of a new variable.
  Ssa Variable(Type type);
  Ssa Variable(const Ssa& initial);
  // This one takes its initial constant only once, at the start of the function.
  Ssa LastingVariable(const Ssa& initial);

  template <typename... Parts>
  Ssa Impure(Type type, const Parts&... parts) {
    return Define(type, absl::StrCat(parts...));
  }
  template <typename... Parts>
  void Line(const Parts&... parts) {
    absl::StrAppend(&body_, "  ", parts..., "\n");
    ++tally_.instructions;
  }

  // Adds a line to the start of the function.
  void AtEntry(std::string_view line) { absl::StrAppend(&entry_, "  ", line, "\n"); }

  // ---- Control flow ----

  void If(const Ssa& condition, const Block& then, const Block& otherwise = {},
          Odds odds = Odds::kUnknown);
  // The value of whichever function runs.
  Ssa Choose(const Ssa& condition, const std::function<Ssa()>& then,
             const std::function<Ssa()>& otherwise, Odds odds = Odds::kUnknown);
  void Loop(const Block& body);
  // Leaves the innermost loop.
  void BreakUnless(const Ssa& condition);
  void Return(const Ssa& value);

  // ---- The whole ----

  struct Tally {
    int instructions = 0;
    int widest_element = 1;  // of any vector, in bytes
  };
  // Tells what a block would write, and leaves none of its instructions.
  Tally Rehearse(const Block& block);

  // `header` is the function's definition up to its opening brace.
  std::string Finish(std::string_view header) &&;

 private:
  Ssa Share(Type type, std::string instruction);
  Ssa Define(Type type, std::string_view instruction);
  void InScope(const Block& block);
  int NewLabel() { return labels_++; }
  void Branch(const Ssa& condition, int then, int otherwise, Odds odds);
  void Jump(int label) { Line("br label %b", label); }
  void Begin(int label) { absl::StrAppend(&body_, "b", label, ":\n"); }

  std::string entry_;
  std::string body_;
  int mask_lanes_ = 64;
  int values_ = 0;
  int labels_ = 0;
  std::vector<int> loop_exits_;
  HashMap<std::string, std::string> shared_;  // the name of each visible pure instruction
  std::vector<std::string> shared_order_;
  Tally tally_;
};

// The metadata that marks a non-temporal store.
inline constexpr std::string_view kNonTemporal = "!nontemporal !0";

}  // namespace sw::machine
