#include "core/compiler/codegen/generic_nest.h"

#include <algorithm>
#include <bit>

#include "core/base/numbering.h"
#include "core/compiler/fusion/product.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/host_maps.h"

namespace sw {
namespace {

static_assert(kMostShuffledStride < kFirstSymbol);

class Generalizer {
 public:
  Generalizer(GenericNest& generic, KernelArguments& arguments)
      : generic_(generic),
        nest_(generic.nest),
        schedule_(generic.schedule),
        arguments_(arguments),
        // The accesses of packed rows are told apart by their symbols.
        shuffles_(schedule_.is_on_host && schedule_.packed_rows == 0 &&
                  IsWorthSpecializing(nest_)) {}

  void Run() {
    const Term* bound_apart = nest_.is_product() ? RightFactorIfUnwritten() : nullptr;
    for (Term& term : nest_.terms) {
      if (term.kind == Term::Kind::kScalar) ReplaceScalar(term);
      if (term.has_access()) Replace(term.access, term.is_variable, &term == bound_apart);
      term.count = term.reduction.averages ? arguments_.Add(term.count) : 0;
    }
    for (Store& store : nest_.stores) Replace(store.access, store.is_variable);
    if (nest_.first_hit) Replace(*nest_.first_hit, /*is_variable=*/false);
    for (int64_t& extent : nest_.extents) extent = arguments_.Add(extent);
    for (InnerLoop& loop : nest_.inner_loops) loop = {arguments_.Add(loop.extent)};
    nest_.cost = std::min(nest_.cost, kCostOfDivision);
    nest_.ops.clear();
    ReplaceCounts();
  }

 private:
  // Float literals become part of the kernel, where targets can exploit them. Integers do not,
  // since they are often sizes or counters, and each new one would compile another kernel.
  void ReplaceScalar(Term& term) {
    Scalar& scalar = term.scalar;
    if (std::holds_alternative<double>(scalar) && !term.is_variable) return;
    if (term.dtype == DType::kBool && std::holds_alternative<Complex>(scalar)) {
      scalar = std::get<Complex>(scalar) != Complex{};
    }
    const auto* pair = std::get_if<RuntimeComplex>(&scalar);
    const RuntimeFloat real = AddPart(pair != nullptr ? pair->real : scalar);
    scalar =
        IsComplex(scalar) ? Scalar(RuntimeComplex{real, AddPart(ImaginaryPart(scalar))}) : real;
  }

  RuntimeFloat AddPart(const Scalar& part) { return {static_cast<int>(arguments_.Add(part))}; }

  // A product binds it by itself, so that it does not matter whether both factors are one array.
  const Term* RightFactorIfUnwritten() const {
    const Term& right = nest_.terms[TermsOfProduct(nest_).factors[1]];
    const auto writes = [&](const Store& store) {
      return store.access.storage == right.access.storage;
    };
    return std::ranges::none_of(nest_.stores, writes) ? &right : nullptr;
  }

  void Replace(Access& access, bool is_variable, bool is_bound_apart = false) {
    nest_.is_product() ? ReplaceInProduct(access) : ReplaceNumbers(access, is_variable);
    if (access.storage < 0) return;
    const auto [slot, is_unbound] = storages_.Add({access.storage, is_bound_apart});
    if (is_unbound) arguments_.Bind(access.storage);
    access.storage = slot;
  }

  // A GPU is slow to compile a product, so one kernel serves plain matrices in every layout, with
  // or without a batch. Windows keep their short strides, since they have so many.
  void ReplaceInProduct(Access& access) {
    constexpr size_t kRoles = 4;
    const bool is_plain = nest_.extents.size() == kRoles;
    access.offset = arguments_.Add(access.offset);
    for (size_t axis = 0; axis < access.strides.size(); ++axis) {
      int64_t& stride = access.strides[axis];
      const bool is_literal =
          is_plain ? stride == 0 && axis > 0 : stride >= 0 && stride < kFirstSymbol;
      if (!is_literal) stride = arguments_.Add(stride);
    }
  }

  void ReplaceNumbers(Access& access, bool is_variable) {
    if (access.offset != 0 || is_variable) {
      const auto [number, is_new] = offsets_.Add({access.storage, access.offset});
      if (is_new) offset_symbols_.push_back(arguments_.Add(access.offset));
      access.offset = offset_symbols_[number];
    }
    const auto [number, is_new] = strides_.Add(access.strides);
    if (is_new) stride_symbols_.push_back(SymbolsOfStrides(access));
    access.strides = stride_symbols_[number];
    for (int64_t& stride : access.inner_strides) {
      if (stride != 0 && stride != 1) stride = arguments_.Add(stride);
    }
  }

  Dims SymbolsOfStrides(const Access& access) {
    const size_t second_axis = schedule_.packed_rows > 0 || schedule_.unrolled_row > 0
                                   ? nest_.extents.size() - 1
                                   : schedule_.cross_axis.value_or(schedule_.lane_axis);
    Dims symbols = access.strides;
    for (size_t axis = 0; axis < symbols.size(); ++axis) {
      const int64_t stride = symbols[axis];
      const bool is_inner = axis == schedule_.lane_axis || axis == second_axis;
      const bool is_shuffled = shuffles_ && stride >= -1 && stride <= kMostShuffledStride;
      const bool is_fixed = stride == 0 || (is_inner && (stride == 1 || is_shuffled));
      if (!is_fixed) symbols[axis] = arguments_.Add(stride);
    }
    if (schedule_.packed_rows > 0 && access.strides[second_axis] != 0 &&
        RunsThroughRows(access, nest_.extents)) {
      generic_.through_rows.push_back(symbols[schedule_.lane_axis]);
    }
    return symbols;
  }

  void ReplaceCounts() {
    if (schedule_.has_variable_teams) {
      generic_.team_bits = arguments_.Add(int64_t{std::countr_zero(schedule_.team_size)});
      schedule_.team_size = schedule_.group_size;
    }
    if (schedule_.chunks > 1) {
      generic_.chunk_steps = arguments_.Add(CeilDivide(schedule_.steps, schedule_.chunks));
      schedule_.chunks = AddDivisor(schedule_.chunks);
    }
    if (schedule_.packed_rows > 0) schedule_.packed_rows = arguments_.Add(schedule_.packed_rows);
    for (int64_t& extent : schedule_.block) {
      if (extent > 1) extent = arguments_.Add(extent);
    }
    for (int64_t& count : schedule_.counts) {
      if (!nest_.is_product() || count >= kFirstSymbol) count = AddDivisor(count);
    }
    schedule_.steps = arguments_.Add(schedule_.steps);
    schedule_.teams = arguments_.Add(schedule_.teams);
  }

  Symbol AddDivisor(int64_t divisor) {
    const Symbol symbol = arguments_.Add(divisor);
    if (schedule_.multiplies_to_divide) {
      const Reciprocal reciprocal(divisor);
      arguments_.Add(reciprocal.factor);
      arguments_.Add(reciprocal.shift);
    }
    return symbol;
  }

  GenericNest& generic_;
  LoopNest& nest_;
  Schedule& schedule_;
  KernelArguments& arguments_;
  const bool shuffles_;  // whether short strides stay literals
  Numbering<std::pair<int, bool>> storages_;
  Numbering<std::pair<int, int64_t>> offsets_;  // with their storages
  Numbering<Dims> strides_;
  Dims offset_symbols_;
  absl::InlinedVector<Dims, 4> stride_symbols_;
};

// Each of these names every field of its struct, so a new one cannot be left out by mistake.

void Describe(ClassKey& key, const Reduction& reduction) {
  const auto& [combine, finds_position, averages] = reduction;
  key.Add(combine, finds_position, averages);
}

void Describe(ClassKey& key, const Access& access) {
  const auto& [storage, dtype, offset, strides, inner_strides] = access;
  key.Add(storage, dtype, offset);
  key.AddAll(strides);
  key.AddAll(inner_strides);
}

void Describe(ClassKey& key, const Scalar& scalar) {
  key.Add(static_cast<uint8_t>(scalar.index()));
  if (const auto* literal = std::get_if<double>(&scalar)) {
    key.Add(std::bit_cast<uint64_t>(*literal));
  } else if (const auto* real = std::get_if<RuntimeFloat>(&scalar)) {
    key.Add(*real);
  } else {
    key.Add(std::get<RuntimeComplex>(scalar));
  }
}

// The op's name is only for people, and Generalize has acted on `is_variable`.
void Describe(ClassKey& key, const Term& term) {
  const auto& [kind, dtype, access, scalar, function, inputs, op, reduction, count, inner_axes,
               is_variable, run] = term;
  key.Add(kind, dtype, function, inputs, run);
  if (kind == Term::Kind::kScalar) Describe(key, scalar);
  if (term.has_access()) Describe(key, access);
  if (!term.is_reduction() && inner_axes == 0) return;
  Describe(key, reduction);
  key.Add(count, inner_axes);
}

void Describe(ClassKey& key, const Store& store) {
  const auto& [access, term, offset_term, condition_term, is_variable, run] = store;
  Describe(key, access);
  key.Add(term, offset_term, condition_term, run);
}

void Describe(ClassKey& key, const LoopNest& nest) {
  const auto& [kind, ops, extents, reduced_axes, inner_loops, terms, stores, cost, first_hit] =
      nest;
  key.Add(kind, reduced_axes, inner_loops.size(), terms.size(), stores.size(), cost,
          first_hit.has_value());
  for (const InnerLoop& loop : inner_loops) key.Add(loop.extent);
  key.AddAll(extents);
  for (const Term& term : terms) Describe(key, term);
  for (const Store& store : stores) Describe(key, store);
  if (first_hit) Describe(key, *first_hit);
}

void Describe(ClassKey& key, const Schedule& schedule) {
  const auto& [lane_axis, group_size, team_size, has_variable_teams, unroll, run, has_whole_tiles,
               packed_rows, block, unrolled_row, holds_rows, whole_points, cross_axis, square_size,
               square_pitch, crosswise_terms, counts, steps, chunks, accumulates_blocks,
               interleaves_chunks, strands, lockstep_steps, exits_early, narrows_accumulators,
               prefers_order_keys, teams, inner_loops, hoisted_loads, index_type, is_on_host,
               streams_large_arrays, multiplies_to_divide, flushing] = schedule;
  key.Add(lane_axis, group_size, team_size, has_variable_teams, unroll, packed_rows, unrolled_row,
          whole_points, cross_axis.value_or(SIZE_MAX), square_size, square_pitch, steps, chunks,
          interleaves_chunks, strands, teams, index_type, is_on_host, streams_large_arrays,
          multiplies_to_divide, flushing);
  key.Add(run, has_whole_tiles, holds_rows, lockstep_steps, exits_early, narrows_accumulators,
          prefers_order_keys, accumulates_blocks);
  for (const auto& [inner_unroll, is_complete, capacity] : inner_loops)
    key.Add(inner_unroll, is_complete, capacity);
  key.AddAll(hoisted_loads);
  key.AddAll(crosswise_terms);
  key.AddAll(block);
  key.AddAll(counts);
}

}  // namespace

GenericNest Generalize(LoopNest nest, Schedule schedule, KernelArguments& arguments) {
  GenericNest generic{std::move(nest), std::move(schedule)};
  Generalizer(generic, arguments).Run();
  return generic;
}

void Describe(ClassKey& key, const GenericNest& generic) {
  const auto& [nest, schedule, team_bits, chunk_steps, through_rows] = generic;
  Describe(key, nest);
  Describe(key, schedule);
  key.Add(team_bits, chunk_steps);
  key.AddAll(through_rows);
}

}  // namespace sw
