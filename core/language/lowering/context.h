// The state of one pass over a kernel: where its IR goes, and what holds at the current place.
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

// What a comparison has shown of an integer.
struct Bound {
  ir::Id value;
  Interval range;
  ir::Id below = ir::kNoId;  // a value that exceeds it
};

// A truth value, and what follows from it.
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

// A fault that a work-item may report.
struct Fault {
  // The report has one more than the fault's number in its lowest bits, and above them, if it has
  // 64 bits, the work-item's row-major position in the grid.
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

  // While it lives, code takes the condition to hold. Unless it is in a branch on that, it is
  // `speculative`: it always runs, but has effects and touches memory only where that holds.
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

  // Whether only some of a workgroup may be here.
  bool diverged() const { return diverged_; }
  const std::vector<Bound>& bounds() const { return bounds_; }

  // Comes first. `is_real` is false in the work-items that only fill up a workgroup, and is missing
  // if there are none of those. They compute what the whole workgroup shares, to reach its
  // barriers, and have no effects.
  void Begin(ir::Value is_real, std::function<ir::Value()> item_position);
  // Where an instruction may touch memory, or nothing if everywhere. It `is_own` unless it only
  // reads what every work-item would.
  ir::Value Allowed(bool is_own) const;
  // Runs `body` where the condition, if there is one, holds.
  void Where(ir::Value condition, const ir::Builder::Block& body);
  void Barrier();

  // Reports a fault where the condition fails. The work-item goes on.
  void Require(ir::Value condition, bool varies, sw_code code, std::string cause);
  // Ends while loops after a fault, since they could search garbage for ever. May be missing.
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

  Shadow* shadow = nullptr;  // only under validation
  Location at;               // for errors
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
  ir::Value group_is_unharmed_;  // by faults that all of its work-items have
  std::map<std::pair<int, DType>, ir::Value> float_params_;
};

}  // namespace sw::language
