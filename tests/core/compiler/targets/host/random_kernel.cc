#include "tests/core/compiler/targets/host/random_kernel.h"

#include <random>
#include <utility>

#include "core/compiler/ir/builder.h"

namespace sw::test {
namespace {

using ir::Atomic;
using ir::Value;
using enum DType;

// A work-item touches only its own element of the bindings before these.
constexpr int kTable = 3;   // is only read
constexpr int kTotals = 4;  // only takes atomics whose order does not matter
constexpr int kPrivateLength = 4;
constexpr int kDeepest = 3;

class Generator {
 public:
  Generator(uint32_t seed, DType type, uint32_t lanes)
      : random_(seed), type_(type), lanes_(lanes), b_({lanes, 1, 1}) {}

  ir::Kernel Write() && {
    Declare();
    for (int phase = 0; phase < 2; ++phase) {
      b_.If(InRange(i_), [&] { Block(0); });
      if (phase == 0) Exchange();
    }
    return std::move(b_).Finish();
  }

 private:
  int Pick(size_t choices) { return static_cast<int>(random_() % choices); }
  Value Int(double number) { return b_.Number(kInt32, number); }
  // Mostly the newest, which makes chains.
  Value Any() { return Pick(2) == 0 ? values_.back() : values_[Pick(values_.size())]; }
  Value AnyVariable() { return variables_[Pick(variables_.size())]; }
  Value Prefix() { return i_ < Int(Pick(size_t{3} * lanes_)); }
  Value Uniform() { return b_.GroupId(kInt32) != Int(Pick(3)); }
  Value InRange(Value index) { return Pick(2) == 0 ? index < size_ : ~(size_ <= index); }
  Value AnyWidth(Value index) { return Pick(3) == 0 ? Convert(index, kInt64) : index; }
  // From 0 to 3, in stretches of any length.
  Value Scattered() {
    const Value shift = Int(Pick(7));
    return ((i_ * Int((2 * Pick(3)) + 1)) >> shift) & Int(3);
  }

  void Declare() {
    for (int k = 0; k < kRandomKernelBindings; ++k) b_.AddBinding(Pick(2) == 0);
    first_ = IndexMul(b_.GroupId(kInt32), Int(lanes_));
    i_ = IndexAdd(first_, b_.LocalId(kInt32));
    size_ = b_.Param(kInt32, 0);
    values_ = {b_.Number(type_, 3), Convert(b_.GroupId(kInt32), type_), Convert(i_, type_),
               Convert(b_.LocalId(kInt32), type_)};
    variables_ = {b_.Variable(Any()), b_.Variable(values_[0])};
    flag_ = b_.Variable(Uniform());
    for (Value& counter : counters_) counter = b_.Variable(Int(0));
    private_ = b_.AddLocalArray(type_, kPrivateLength, /*is_private=*/true);
    for (int k = 0; k < kPrivateLength; ++k) b_.LocalStore(private_, Int(k), Any());
  }

  // The work-item's own element, in each of the forms that a target may tell apart.
  Value Own() {
    switch (Pick(4)) {
      case 0: return AnyWidth(i_ ^ Int(0));
      case 1: return AnyWidth((((b_.LocalId(kInt32) ^ Int(0)) + first_) * Int(-1)) * Int(-1));
      default: return AnyWidth(i_);
    }
  }

  Value PrivateIndex() { return AnyWidth(Pick(2) == 0 ? Int(Pick(kPrivateLength)) : Scattered()); }

  Value Condition() {
    const Value a = Any();
    switch (Pick(8)) {
      case 0: return Prefix();
      case 1: return Uniform();
      case 2: {
        const Value prefix = Prefix();
        return prefix & (Pick(2) == 0 ? Uniform() : a < Any());
      }
      case 3: return a <= Any();
      case 4: return b_.Get(flag_);
      case 5: return ~Prefix();
      default: return Scattered() != Int(1);
    }
  }

  Value MaybeCondition() { return Pick(2) == 0 ? Condition() : Value(); }

  Value Lookup() {
    const Value index = Pick(3) == 0 ? Int(Pick(100)) : i_ * Int(Pick(4));
    const Value wrapped = AnyWidth(index % size_);
    return b_.Load(type_, kTable, wrapped, MaybeCondition());
  }

  // On an element that no other work-item uses, so that the old value is known.
  Value OwnAtomic(Value a, Value b) {
    if (Bits(type_) < 32) return a;
    // The bits of a NaN are not certain, so floats are not compared.
    const auto kind = static_cast<Atomic::Kind>(Pick(IsFloat(type_) ? 4 : 5));
    const bool is_private = Pick(2) == 0;
    const auto array = static_cast<uint32_t>(is_private ? private_ : Pick(3));
    return b_.AtomicUpdate({kind, is_private, array}, is_private ? PrivateIndex() : Own(), a,
                           kind == Atomic::Kind::kCompareExchange ? b : Value());
  }

  Value Expression() {
    const Value a = Any();
    const Value b = Any();
    const Value divisor = a.Like(Pick(2) == 0 ? 8 : 7);
    switch (Pick(15)) {
      case 0: return a + b;
      case 1: return a - b;
      case 2: return a * b;
      case 3: return IsFloat(type_) ? a / b : a ^ b;
      case 4: return ((a - b) * (a - b)) + Any();
      case 5: return Select(a < b, b, a);
      case 6:
      case 7: return b_.Get(AnyVariable());
      case 8: return b_.LocalLoad(private_, PrivateIndex());
      case 9: return Lookup();
      case 10: return OwnAtomic(a, b);
      case 11: return IsFloat(type_) || Pick(2) == 0 ? a / divisor : a % divisor;
      case 12: return a + Convert(b_.Get(counters_[Pick(kDeepest)]), type_);
      default: break;
    }
    const int binding = Pick(3);
    const Value index = Own();
    return b_.Load(type_, binding, index, MaybeCondition());
  }

  void Store() {
    const int binding = Pick(3);
    const Value value = Any();
    const Value index = Own();
    b_.Store(binding, index, value, MaybeCondition());
  }

  void Accumulate(Value value) {
    if (Bits(type_) < 32) return;
    const int kind = IsFloat(type_) ? 1 + Pick(2) : Pick(3);
    // Each kind has elements of its own.
    const Value index = ((Pick(2) == 0 ? Scattered() : Int(1)) * Int(3)) + Int(kind);
    b_.If(index < size_, [&] {
      b_.AtomicUpdate({static_cast<Atomic::Kind>(kind), false, kTotals}, AnyWidth(index), value);
    });
  }

  // As a loop over a grid does. Its index may be read afterwards.
  void StrideThroughTable(const ir::Builder::Block& inner) {
    const Value position = b_.Variable(i_);
    b_.While([&] { return b_.Get(position) < size_; },
             [&] {
               const Value index = b_.Get(position);
               b_.Set(position, IndexAdd(index, Int(lanes_)));
               b_.Set(AnyVariable(), b_.Load(type_, kTable, index));
               inner();
             });
    if (Pick(3) == 0) values_.push_back(Convert(b_.Get(position), type_));
  }

  void Nest(int depth) {
    const auto inner = [&] { Block(depth + 1); };
    switch (Pick(5)) {
      case 0: return b_.If(Condition(), inner);
      case 1: return b_.If(Condition(), inner, inner);
      case 2: return StrideThroughTable(inner);
      default: break;
    }
    const Value counter = counters_[depth];
    const Value limit = Pick(2) == 0 ? Int(Pick(4)) : Scattered();
    b_.Set(counter, Int(0));
    b_.While(
        [&] {
          const Value goes_on = b_.Get(counter) < limit;
          return Pick(3) == 0 ? Condition() & goes_on : goes_on;
        },
        [&] {
          b_.Set(counter, b_.Get(counter) + Int(1));
          inner();
        });
  }

  void Block(int depth) {
    const size_t value_count = values_.size();
    const size_t variable_count = variables_.size();
    for (int statements = 14 - (3 * depth); statements > 0; --statements) {
      const int choice = Pick(18);
      const Value variable = AnyVariable();
      const Value value = Any();
      if (choice == 0) Store();
      if (choice == 1) variables_.push_back(b_.Variable(value));
      if (choice == 2 || choice == 3) b_.Set(variable, value);
      if (choice == 4) b_.Set(flag_, Condition());
      if (choice == 5) b_.LocalStore(private_, PrivateIndex(), value);
      if (choice == 6) Accumulate(value);
      if ((choice == 7 || choice == 8) && depth < kDeepest) Nest(depth);
      if (choice > 8) values_.push_back(Expression());
    }
    if (depth == 0) b_.Store(2, i_, Any() + b_.Get(variables_.back()));
    if (Pick(2) == 0) Store();
    values_.resize(value_count);
    variables_.resize(variable_count);
  }

  // Passes values between work-items, through local memory and through a binding.
  void Exchange() {
    const Value lane = b_.LocalId(kInt32);
    const Value next = (lane + Int(1)) % Int(lanes_);
    const int shared = b_.AddLocalArray(type_, lanes_);
    b_.LocalStore(shared, lane, b_.Get(AnyVariable()));
    const Value own = b_.LocalLoad(shared, lane);
    b_.Barrier();
    b_.LocalStore(shared, next, own);
    values_.push_back(b_.Load(type_, 2, first_ + next, InRange(first_ + next)));
    b_.Barrier();
    values_.push_back(b_.LocalLoad(shared, Int(Pick(lanes_))));
    values_.push_back(b_.LocalLoad(shared, lane));
  }

  std::mt19937 random_;
  DType type_;
  uint32_t lanes_;
  ir::Builder b_;
  Value first_;  // of the workgroup
  Value i_;
  Value size_;
  Value flag_;
  std::array<Value, kDeepest> counters_;  // of the loop at each depth
  int private_ = 0;
  std::vector<Value> values_;
  std::vector<Value> variables_;
};

}  // namespace

ir::Kernel RandomKernel(uint32_t seed, DType type, uint32_t lanes) {
  return Generator(seed, type, lanes).Write();
}

}  // namespace sw::test
