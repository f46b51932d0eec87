// The state of one lowering pass over a user kernel: where its IR goes, and what is known at the
// current point.
#pragma once

#include <array>
#include <vector>

#include "core/compiler/codegen/dispatch_writer.h"
#include "core/device/traits.h"
#include "core/language/analysis/facts.h"
#include "core/language/syntax/source.h"

namespace sw::language {

class Shadow;

inline constexpr int kMostSteps = 50000;  // expressions and merged variables, helpers inlined
inline constexpr int kMostDepth = 200;    // of blocks and expressions, helpers inlined

// What a comparison proves about an integer SSA value.
struct Bound {
  ir::Id value;
  Interval range;
  ir::Id below = ir::kNoId;  // an SSA value that is known to be greater
};

// A condition, with the bounds that follow from its being true or false.
struct Condition {
  Condition operator!() const {
    return {
        known ? std::optional(!*known) : known, fails, holds, varies, is_weak, if_fails, if_holds};
  }

  std::optional<bool> known;  // from constants alone
  ir::Value holds;
  ir::Value fails;  // kept apart, since the host target prefers i < n to not i >= n
  bool varies = false;
  bool is_weak = true;
  std::vector<Bound> if_holds;
  std::vector<Bound> if_fails;
};

// A run-time error that a work-item may report, such as an index out of range.
struct Fault {
  // The report is one word. Its lowest bits hold the fault's number plus one. If it has 64 bits,
  // the rest hold the work-item's row-major position in the grid.
  static constexpr int kNumberBits = 20;

  Location at;
  sw_code code;
  std::string cause;
};

// The conjunction of two conditions, either of which may be missing.
ir::Value Conjoin(ir::Value a, ir::Value b);

class Context {
 public:
  // Counts a step, and a level of nesting while it lives.
  class Level {
   public:
    explicit Level(Context& context);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --context_.depth_; }

   private:
    Context& context_;
  };

  // While it lives, lowering assumes that the condition holds. Code that is not inside a branch on
  // the condition is `speculative`: it always runs, and its side effects and memory accesses are
  // predicated on the condition.
  class Assumption {
   public:
    Assumption(Context& context, const Condition& condition, bool speculative = false);
    Assumption(const Assumption&) = delete;
    Assumption& operator=(const Assumption&) = delete;
    ~Assumption();

   private:
    Context& context_;
    const ir::Value guard_;
    const bool diverged_;
    const size_t bound_count_;
  };

  Context(Graph& graph, Facts& facts, const Tensor& report, uint32_t group_size, DType index_type,
          DType array_float, FindElementwiseOp find_op);

  ir::Builder& builder() { return writer.builder(); }
  ir::Value Bool(bool value) { return builder().Constant(DType::kBool, value ? 1 : 0); }
  void Spend(size_t steps);

  // Whether control flow is divergent here, so that only some of a workgroup may be active.
  bool diverged() const { return diverged_; }
  const std::vector<Bound>& bounds() const { return bounds_; }

  // Call this first. `is_real` is false in the work-items that only pad a workgroup beyond the
  // grid, and is absent if there are none. Such work-items compute the workgroup's uniform values,
  // so that they reach its barriers, but have no side effects.
  void Begin(ir::Value is_real, std::function<ir::Value()> item_position);
  // Returns the predicate for a memory access here, or an absent Value if it needs none. `is_own`
  // is false only for a read that is uniform across the workgroup, which padding work-items also
  // make.
  ir::Value Allowed(bool is_own) const;
  // Runs `body` where the condition, if there is one, holds.
  void Where(ir::Value condition, const ir::Builder::Block& body);
  void Barrier();

  // Reports a fault where the condition fails. The work-item goes on.
  void Require(ir::Value condition, bool varies, sw_code code, std::string cause);
  // Whether no fault has occurred so far; absent if the kernel cannot fault. While loops test it,
  // since after a fault they could search garbage for ever.
  ir::Value IsUnharmed();

  // A float that the host computes from the call's float arguments.
  Scalar Fold(const ScalarStep& step);
  ir::Value FloatParam(RuntimeFloat source, DType dtype);

  Facts& facts;
  DispatchWriter writer;
  const DeviceTraits& device;
  const uint32_t group_size;
  const DType index_type;   // holds a Python int where it is known to fit
  const DType int_type;     // holds any other
  const DType float_type;   // holds a Python float
  const DType array_float;  // what `float` means as a dtype
  const FindElementwiseOp find_op;

  Shadow* shadow = nullptr;   // only under validation
  bool has_one_item = false;  // in the whole grid
  bool is_library = false;    // see EntryPoint
  Location at;                // for errors
  std::vector<Fault> faults;
  std::array<int, 3> votes{};  // for each axis of the grid: accesses that are consecutive along it
  int64_t local_bytes = 0;
  int64_t private_bytes = 0;
  int open_loops = 0;
  double repeats = 1;  // a guess at how often this place runs in a work-item
  double work = 0;     // steps, each counted that often

 private:
  Graph& graph_;
  const Tensor report_;
  int depth_ = 0;
  size_t steps_ = 0;

  ir::Value guard_;
  bool diverged_ = false;
  std::vector<Bound> bounds_;

  ir::Value is_real_;
  std::function<ir::Value()> item_position_;
  ir::Value item_is_unharmed_;
  ir::Value group_is_unharmed_;  // cleared only by faults that are uniform across the workgroup
  std::map<std::pair<int, DType>, ir::Value> float_params_;
};

}  // namespace sw::language
