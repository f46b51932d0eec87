#include "core/language/lowering/context.h"

#include <bit>

#include "core/compiler/ir/hints.h"
#include "core/language/lowering/shadow.h"

namespace sw::language {
namespace {

// Tells 0.0 from -0.0, and finds a NaN equal to itself.
bool IsSame(const Scalar& a, const Scalar& b) {
  if (!std::holds_alternative<double>(a) || !std::holds_alternative<double>(b)) return a == b;
  return std::bit_cast<uint64_t>(std::get<double>(a)) ==
         std::bit_cast<uint64_t>(std::get<double>(b));
}

}  // namespace

ir::Value Conjoin(ir::Value a, ir::Value b) {
  if (!a.exists()) return b;
  return b.exists() ? a & b : a;
}

Context::Level::Level(Context& context) : context_(context) {
  context.Spend(1);
  if (++context.depth_ > kMostDepth) {
    Fail(SW_INVALID_ARGUMENT,
         "with its helpers inlined, the kernel's nesting exceeds the limit of ", kMostDepth);
  }
}

Context::Assumption::Assumption(Context& context, const Condition& condition, bool speculative)
    : context_(context),
      guard_(context.guard_),
      diverged_(context.diverged_),
      bound_count_(context.bounds_.size()) {
  if (speculative) context.guard_ = Conjoin(guard_, condition.holds);
  context.diverged_ = diverged_ || condition.varies;
  // Every integer is looked up in the bounds by a linear search, so their number is capped.
  constexpr size_t kMostBounds = 256;
  for (const Bound& bound : condition.if_holds) {
    if (context.bounds_.size() < kMostBounds) context.bounds_.push_back(bound);
  }
}

Context::Assumption::~Assumption() {
  context_.guard_ = guard_;
  context_.diverged_ = diverged_;
  context_.bounds_.resize(bound_count_);
}

Context::Context(Graph& graph, Facts& facts, const Tensor& report, uint32_t group_size,
                 DType index_type, DType array_float, FindElementwiseOp find_op)
    : facts(facts),
      writer(graph.storages(), group_size, index_type),
      device(graph.device()),
      group_size(group_size),
      index_type(index_type),
      int_type(index_type == DType::kInt64 ? index_type : device.DefaultInteger()),
      float_type(device.DefaultFloat()),
      array_float(array_float),
      find_op(find_op),
      graph_(graph),
      report_(report) {}

void Context::Spend(size_t steps) {
  steps_ += steps;
  work += repeats;
  if (steps_ > kMostSteps) {
    Fail(SW_INVALID_ARGUMENT, "with its helpers inlined, the kernel exceeds the limit of ",
         kMostSteps, " steps");
  }
}

void Context::Begin(ir::Value is_real, std::function<ir::Value()> item_position) {
  is_real_ = is_real;
  item_position_ = std::move(item_position);
  item_is_unharmed_ = builder().Variable(Bool(true));
  group_is_unharmed_ = builder().Variable(Bool(true));
  if (shadow != nullptr) shadow->Begin(*this);
}

ir::Value Context::Allowed(bool is_own) const {
  return is_own || diverged_ ? Conjoin(is_real_, guard_) : guard_;
}

void Context::Where(ir::Value condition, const ir::Builder::Block& body) {
  condition.exists() ? builder().If(condition, body) : body();
}

void Context::Barrier() {
  builder().Barrier();
  if (shadow != nullptr) shadow->Tick(*this);
}

void Context::Require(ir::Value condition, bool varies, sw_code code, std::string cause) {
  facts.Learn(facts.can_fault);
  faults.push_back({at, code, std::move(cause)});
  ir::IfRarely(Conjoin(Allowed(varies), ~condition), [&] {
    ir::Value report = builder().Constant(report_.dtype, faults.size());
    if (report_.dtype == DType::kInt64) {
      report = report | (item_position_() << report.Like(Fault::kNumberBits));
    }
    writer.Store(report_, writer.Index(0), report, is_real_);
    builder().Set(item_is_unharmed_, Bool(false));
    if (!varies && !diverged_) builder().Set(group_is_unharmed_, Bool(false));
  });
}

ir::Value Context::IsUnharmed() {
  if (!facts.can_fault) return {};
  return builder().Get(diverged_ ? item_is_unharmed_ : group_is_unharmed_);
}

Scalar Context::Fold(const ScalarStep& step) {
  Spend(facts.folded.size() / 64);
  for (const auto& [earlier, result] : facts.folded) {
    if (earlier.function == step.function && IsSame(earlier.a, step.a) &&
        IsSame(earlier.b, step.b)) {
      return result;
    }
  }
  return facts.folded.emplace_back(step, graph_.Fold(step)).second;
}

ir::Value Context::FloatParam(RuntimeFloat source, DType dtype) {
  ir::Value& param = float_params_[{source.index, dtype}];
  if (!param.exists()) param = writer.ScalarParam(source, dtype);
  return param;
}

}  // namespace sw::language
