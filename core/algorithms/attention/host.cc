// Attention on the CPU, as two GEMMs for each block of keys with a softmax between them.

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/algorithms/attention/blocks.h"
#include "core/algorithms/attention/softmax_loops.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/codegen/product/host_matrices.h"
#include "core/compiler/graph/conversion.h"

namespace sw::attention {
namespace {

using matmul::HostMatrices;
using matmul::Lines;
using matmul::Part;
using matmul::Scratch;
using matmul::Span;

// Each block of keys is packed once for so many rows, and its scores stay in the L2 cache.
constexpr int64_t kMostRows = 4 * matmul::kStripRows;
constexpr int64_t kBlockKeys = 240;
// Fewer rows are multiplied one by one, which packs nothing.
constexpr int64_t kFewestForTiles = 4;

ir::Value BiasOf(E is_seen) {
  const ir::Value zero = is_seen[0].builder().Number(DType::kFloat32, 0);
  return Select(is_seen[0], zero, Hidden(zero));
}

template <typename T>
T* RowOf(const Lines& lines, int64_t row) {
  return static_cast<T*>(lines.first) + (row * lines.line_stride);
}

template <typename T>
Lines RowsOf(Lines lines, Span rows, int64_t first_step = 0) {
  lines.first = RowOf<T>(lines, rows.first) + (first_step * lines.depth_stride);
  lines.count = rows.count;
  return lines;
}

template <typename T>
class HostAttention : public HostWork {
 public:
  HostAttention(const Blocks& blocks, const DeviceTraits& device, std::span<const Storage> storages,
                Dispatch& routine)
      : blocks_(blocks),
        has_tiles_(blocks.given.rows() >= kFewestForTiles),
        multiply_((has_tiles_ ? matmul::FindBlockLoops : matmul::FindVectorLoops)(kType).multiply) {
    const Attention& given = blocks.given;
    const auto add = [&](MatrixNest nest, bool needs_no_gaps) {
      using enum matmul::Placement;
      matrices_.emplace_back(std::move(nest), kType, needs_no_gaps ? kNoGaps : kAnyStrides,
                             storages, device, routine);
    };
    add(MatricesIn(given.q, 2, kType), true);
    for (const Tensor* x : {&given.k, &given.v}) {
      add(MatricesIn(*x, 1, kType), !has_tiles_ && x->layout.strides[Attention::kPositions] != 1);
    }
    add(MatricesInto(blocks.result, 2), true);
    if (given.mask)
      add(MatricesIn(*given.mask, 2, kType, given.mask->dtype == DType::kBool ? BiasOf : nullptr),
          true);
    AddScale(routine);
    if (!blocks.statistics) return;
    for (const Tensor& x : *blocks.statistics) {
      statistics_.push_back(matmul::BindInRoutine(routine, x.storage, SW_ACCESS_WRITE));
    }
  }

  void Load(Device& device) override {
    for (HostMatrices& matrices : matrices_) matrices.Load(device);
  }

  void Run(const sw_host_dispatch& dispatch, int64_t group) const override {
    const Attention& given = blocks_.given;
    const int64_t first_row = TakeDigit(group, blocks_.row_blocks()) * blocks_.block_rows;
    const Span rows = {first_row, std::min(blocks_.block_rows, given.rows() - first_row)};
    const int64_t first_key = group / given.matrices() * blocks_.chunk_keys;
    const int64_t end =
        std::min(first_key + blocks_.chunk_keys, EndOfKeys(rows.first + rows.count - 1));
    Block block(*this, dispatch, group, rows);
    for (int64_t key = first_key; key < end; key += kBlockKeys) {
      block.Take({key, std::min(kBlockKeys, end - key)});
      if (key + kBlockKeys < end) PollRoutine();
    }
    block.Finish();
  }

 private:
  static constexpr DType kType = sizeof(T) == 8 ? DType::kFloat64 : DType::kFloat32;
  enum Role : uint8_t { kQueries, kKeys, kValues, kResult, kMask };

  // The state of one block of rows.
  class Block {
   public:
    // `result_matrix` counts chunks too.
    Block(const HostAttention& work, const sw_host_dispatch& dispatch, int64_t result_matrix,
          Span rows)
        : work_(work),
          given_(work.blocks_.given),
          dispatch_(dispatch),
          matrix_(result_matrix % given_.matrices()),
          rows_(rows),
          features_{0, given_.k.shape().back()},
          result_part_{result_matrix, {rows, Span{0, given_.v.shape().back()}}},
          scores_memory_(rows.count * kBlockKeys * static_cast<int64_t>(sizeof(T))),
          scores_{scores_memory_.get(), rows.count, kBlockKeys, 1} {
      const int64_t keys = std::min(kBlockKeys, given_.keys());
      const int64_t width = result_part_.spans[1].count;
      const std::array<std::array<int64_t, 2>, 5> sides = {{{rows.count, features_.count},
                                                            {keys, features_.count},
                                                            {keys, width},
                                                            {rows.count, width},
                                                            {rows.count, keys}}};
      for (size_t role = 0; role < work.matrices_.size(); ++role) {
        scratch_.emplace_back(work.matrices_[role].ScratchBytes(sides[role][0], sides[role][1]));
      }
      queries_ = Read(kQueries, rows, features_);
      sums_ = work.matrices_[kResult].Place(dispatch, result_part_, scratch_[kResult].get());
      for (int64_t i = 0; i < rows.count; ++i) {
        running_.push_back({-std::numeric_limits<T>::infinity(), 0, RowOf<T>(sums_, i), width});
        std::fill_n(running_.back().sums, width, 0);
      }
    }

    void Take(Span keys) {
      Multiply(queries_, Read(kKeys, keys, features_), features_.count, scores_, false);
      const Lines bias = given_.mask ? Read(kMask, rows_, keys) : Lines{};
      for (int64_t i = 0; i < rows_.count; ++i) {
        const int64_t seen =
            std::clamp<int64_t>(work_.EndOfKeys(rows_.first + i) - keys.first, 0, keys.count);
        TakeScores({RowOf<T>(scores_, i), keys.count, seen, work_.ScaleIn(dispatch_),
                    given_.mask ? RowOf<T>(bias, i) : nullptr},
                   running_[i]);
      }
      const Span width = result_part_.spans[1];
      const Lines values = Read(kValues, keys, width);
      Multiply(scores_, {values.first, width.count, values.depth_stride, values.line_stride},
               keys.count, sums_, true);
    }

    void Finish() {
      for (int64_t i = 0; i < rows_.count; ++i) {
        const auto [maximum, total, sums, width] = running_[i];
        const T factor = 1 / total;
        for (int64_t j = 0; j < width; ++j) sums[j] *= factor;
        if (total == 0) std::fill_n(sums, width, 0);
        const int64_t row = (result_part_.matrix * given_.rows()) + rows_.first + i;
        for (size_t which = 0; which < work_.statistics_.size(); ++which) {
          static_cast<T*>(dispatch_.bindings[work_.statistics_[which]])[row] =
              which == 0 ? maximum : total;
        }
      }
      work_.matrices_[kResult].Transfer(dispatch_, result_part_, sums_);
    }

   private:
    Lines Read(Role role, Span first, Span second) const {
      return work_.matrices_[role].Read(dispatch_, {matrix_, {first, second}},
                                        scratch_[role].get());
    }

    void Multiply(const Lines& left, const Lines& right, int64_t depth, const Lines& sums,
                  bool adds) const {
      const int64_t at_once = work_.has_tiles_ ? rows_.count : 1;
      for (int64_t first = 0; first < rows_.count; first += at_once) {
        work_.multiply_(
            {.rows = at_once,
             .depth = depth,
             .pass_depth = kBlockKeys,
             .left =
                 [&](Span rows, Span steps) {
                   return RowsOf<T>(left, {first + rows.first, rows.count}, steps.first);
                 },
             .right = [&](Span steps) { return RowsOf<T>(right, {0, right.count}, steps.first); },
             .sums = [&](Span rows) { return RowsOf<T>(sums, {first + rows.first, rows.count}); },
             .finish = [](Span) {},
             .adds = adds});
      }
    }

    const HostAttention& work_;
    const Attention& given_;
    const sw_host_dispatch& dispatch_;
    const int64_t matrix_;
    const Span rows_;
    const Span features_;
    const Part result_part_;
    const Scratch scores_memory_;
    const Lines scores_;
    absl::InlinedVector<Scratch, kMask + 1> scratch_;  // by role
    Lines queries_;
    Lines sums_;
    absl::InlinedVector<RunningRow<T>, 8> running_;
  };

  // A scale that only the call knows is among the dispatch's constants.
  void AddScale(Dispatch& routine) {
    const auto* runtime = std::get_if<RuntimeFloat>(&blocks_.given.scale);
    if (runtime == nullptr) return;
    scale_offset_ = static_cast<uint32_t>(routine.constants.size() * sizeof(uint64_t));
    routine.floats.push_back({*runtime, kType, scale_offset_});
    routine.constants.push_back(0);
  }

  T ScaleIn(const sw_host_dispatch& dispatch) const {
    if (!IsRuntime(blocks_.given.scale)) return static_cast<T>(ToDouble(blocks_.given.scale));
    T scale;
    std::memcpy(&scale, static_cast<const std::byte*>(dispatch.constants) + scale_offset_,
                sizeof scale);
    return scale;
  }

  int64_t EndOfKeys(int64_t row) const {
    const Attention& given = blocks_.given;
    return given.is_causal ? std::min((row / given.group()) + 1, given.keys()) : given.keys();
  }

  Blocks blocks_;
  uint32_t scale_offset_ = 0;
  bool has_tiles_;
  void (*multiply_)(const matmul::Block&);
  std::vector<HostMatrices> matrices_;  // by role
  std::vector<int> statistics_;         // their bindings
};

}  // namespace

int64_t HostBlockRows(const Attention& attention) {
  constexpr int64_t kTileRows = 24;
  const int64_t blocks = CeilDivide(attention.rows(), kMostRows);
  return std::min(CeilDivide(CeilDivide(attention.rows(), blocks), kTileRows) * kTileRows,
                  attention.rows());
}

Dispatch AttendOnHost(const Blocks& blocks, const DeviceTraits& device,
                      std::span<const Storage> storages) {
  Dispatch outline{.constants = {0}, .group_count = blocks.count(), .cost = blocks.cost()};
  std::shared_ptr<HostWork> work;
  if (blocks.given.q.dtype == DType::kFloat64) {
    work = std::make_shared<HostAttention<double>>(blocks, device, storages, outline);
  } else {
    work = std::make_shared<HostAttention<float>>(blocks, device, storages, outline);
  }
  return HostRoutine(std::move(work), std::move(outline));
}

}  // namespace sw::attention
