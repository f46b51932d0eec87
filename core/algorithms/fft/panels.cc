// A pass on the CPU. A workgroup takes one panel of lines (loops.h) through all stages.

#include <algorithm>

#include "core/algorithms/fft/loops.h"
#include "core/algorithms/fft/pass.h"
#include "core/algorithms/fft/roots.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/generic_kernel.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/codegen/product/host_matrices.h"
#include "core/device/device.h"

namespace sw::fft {
namespace {

constexpr int64_t kSmallPanelBytes = 16 << 10;

// An estimate. The four-step algorithm adds a vector of roots for each point.
uint64_t TableBytes(const Pass& pass) {
  const int64_t roots = pass.twiddle_period > 0 ? 6 + HostLanes(pass.dtype) : 2;
  return pass.points() * roots * ItemSize(pass.dtype);
}

// The plans of one length share these, through the device's cache of kernels.
class CachedTables : public Cached {
 public:
  CachedTables(const Pass& pass, const Device& device)
      : device_(device),
        dtype_(pass.dtype),
        bytes_(TableBytes(pass)),
        tables_{.points = pass.points(), .places = {0}} {
    int64_t span = tables_.points;
    for (const int64_t radix : Radices(tables_.points)) {
      span /= radix;
      AddStage(static_cast<int>(radix), span);
    }
    tables_.places.push_back(static_cast<int32_t>(tables_.points));
    tables_.first_other_twiddle = numbers_;
    if (pass.twiddle_period > 0) AddFourStepRoots(pass.twiddle_period);
    if (!pass.transform.is_real()) return;
    for (int64_t k = 0; 2 * k <= tables_.points; ++k) AddRoot(k, pass.transform.length);
  }

  const Tables& tables() const { return tables_; }
  uint64_t bytes() const override { return bytes_; }
  const Device* trimmed_with() const override { return &device_; }

 private:
  void AddNumber(double number) {
    auto& [narrow, wide] = tables_.twiddles;
    dtype_ == DType::kComplex64 ? narrow.push_back(static_cast<float>(number))
                                : wide.push_back(number);
    ++numbers_;
  }

  void AddRoot(int64_t turn, int64_t period) {
    const auto [re, im] = Root(turn, -period);
    AddNumber(re);
    AddNumber(im);
  }

  void AddFourStepRoots(int64_t period) {
    std::vector<Complex> roots(HostLanes(dtype_));
    for (int64_t k = 0; k < tables_.points; ++k) {
      for (int64_t lane = 0; lane < std::ssize(roots); ++lane)
        roots[lane] = Root(k * lane, -period);
      for (const Complex& root : roots) AddNumber(root.real);
      for (const Complex& root : roots) AddNumber(root.imaginary);
    }
    tables_.fine_bits = (CeilLog2(period) + 1) / 2;
    const int64_t step = int64_t{1} << tables_.fine_bits;
    for (int64_t turn = 0; turn < step; ++turn) tables_.fine.push_back(Root(turn, -period));
    for (int64_t turn = 0; turn < period; turn += step)
      tables_.coarse.push_back(Root(turn, -period));
  }

  void AddStage(int radix, int64_t span) {
    tables_.stages.push_back({radix, span, numbers_});
    for (int turn = 0; turn < radix; ++turn) AddRoot(turn, radix);
    for (int64_t j = 0; j < span; ++j) {
      for (int k = 1; k < radix; ++k) AddRoot(j * k, radix * span);
    }
    std::vector<int32_t>& places = tables_.places;
    const size_t known = places.size();
    for (size_t i = 0; i < known * (radix - 1); ++i) {
      places.push_back(places[i] + static_cast<int32_t>(span));
    }
  }

  const Device& device_;
  const DType dtype_;
  const uint64_t bytes_;
  Tables tables_;
  int64_t numbers_ = 0;  // in the twiddle factors
};

class HostPass : public HostWork {
 public:
  HostPass(const Pass& pass, LineNests nests, const DeviceTraits& device,
           std::span<const Storage> storages, Dispatch& routine)
      : pass_(pass),
        loops_(FindPanelLoops(pass.dtype)),
        pitch_((pass.points() + 1) | 1),
        block_bytes_(pitch_ * loops_.lanes * ItemSize(pass.dtype)) {
    routine.table_bytes = TableBytes(pass);
    routine.cost = pass.cost();
    for (size_t side = 0; side < nests.size(); ++side) {
      const DType dtype = IsRealSide(side) ? PartOf(pass.dtype) : pass.dtype;
      sides_.emplace_back(std::move(nests[side]), dtype, matmul::Placement::kAnyStrides, storages,
                          device, routine);
      routine.cost += sides_[side].cost() *
                      static_cast<double>(pass.matrices * pass.lines * pass.elements[side]);
    }
    panel_lines_ = PanelBlocks(device) * loops_.lanes;
    panels_ = CeilDivide(std::max<int64_t>(pass.lines + 1 - loops_.lanes, 1), panel_lines_);
    routine.group_count = pass.matrices * panels_;
  }

  void Load(Device& device) override {
    for (matmul::HostMatrices& side : sides_) side.Load(device);
    ClassKey key;
    key.Add(uint32_t{0}, &PassOnHost, pass_.dtype, pass_.points(), pass_.transform.is_real(),
            pass_.twiddle_period);
    tables_ = device.kernels().GetOrMake<CachedTables>(
        key.bytes(), [&] { return MakeRef<CachedTables>(pass_, device); });
  }

  void Run(const sw_host_dispatch& dispatch, int64_t group) const override {
    const int64_t number = TakeDigit(group, panels_);
    const int64_t first = number * panel_lines_;
    const matmul::Span lines = {first, number + 1 < panels_ ? panel_lines_ : pass_.lines - first};
    const auto part = [&](size_t side) {
      return matmul::Part{group, {lines, matmul::Span{0, pass_.elements[side]}}};
    };
    const int64_t panel_bytes = CeilDivide(lines.count, loops_.lanes) * block_bytes_;
    const int64_t bytes =
        panel_bytes + std::max(sides_[0].ScratchBytes(lines.count, pass_.elements[0]),
                               sides_[1].ScratchBytes(lines.count, pass_.elements[1]));
    // Allocating would take a tenth of a small panel's time.
    alignas(64) std::array<std::byte, kSmallPanelBytes> on_stack;
    const matmul::Scratch scratch(bytes > kSmallPanelBytes ? bytes : 0);
    auto* memory =
        bytes > kSmallPanelBytes ? static_cast<std::byte*>(scratch.get()) : on_stack.data();
    const Panel panel = {memory, pitch_};
    const Tables& tables = tables_->tables();
    const Untangling untangling = IsRealSide(0)   ? Untangling::kAfter
                                  : IsRealSide(1) ? Untangling::kBefore
                                                  : Untangling::kNone;

    loops_.load(SideOf(0, sides_[0].Read(dispatch, part(0), memory + panel_bytes)), panel,
                tables.points + (IsRealSide(1) ? 1 : 0));
    for (int64_t i = 0; i * block_bytes_ < panel_bytes; ++i) {
      void* block = memory + (i * block_bytes_);
      loops_.transform(tables, untangling, block);
      if (pass_.twiddle_period == 0) continue;
      loops_.twiddle(tables, first + FirstLine(i, loops_.lanes, lines.count), block);
    }
    const matmul::Lines place = sides_[1].Place(dispatch, part(1), memory + panel_bytes);
    loops_.store(SideOf(1, place), panel, tables.places.data());
    sides_[1].Transfer(dispatch, part(1), place);
  }

 private:
  bool IsRealSide(size_t side) const {
    return pass_.transform.kind == (side == 0 ? Kind::kFromReal : Kind::kToReal);
  }

  Side SideOf(size_t side, const matmul::Lines& lines) const {
    constexpr int64_t kCachedPoints = 1 << 17;
    const double factor = side == 0 ? 1 : pass_.transform.scale;
    return {
        lines,
        pass_.elements[side] * (IsRealSide(side) ? 1 : 2),
        !IsRealSide(side),
        sides_[side].is_plain() && pass_.matrices * pass_.lines * pass_.points() > kCachedPoints,
        {factor, pass_.transform.is_inverse() ? -factor : factor}};
  }

  // A panel fits the L1 cache if it can. Strided lines gain more from long runs in memory, and a
  // prologue or an epilogue from fewer calls.
  int64_t PanelBlocks(const DeviceTraits& device) const {
    constexpr int64_t kLargeBytes = 272 << 10;
    constexpr int64_t kBlocksInRun = 8;
    const bool is_strided = pass_.lies_across[0] || pass_.lies_across[1];
    const bool is_plain = sides_[0].is_plain() && sides_[1].is_plain();
    const int64_t wanted =
        std::max((is_plain ? 1 : 4) * kSmallPanelBytes / block_bytes_,
                 is_strided ? std::min(kLargeBytes / block_bytes_, kBlocksInRun) : 1);
    const int64_t blocks = pass_.matrices * CeilDivide(pass_.lines, loops_.lanes);
    return std::max<int64_t>(std::min(wanted, CeilDivide(blocks, device.compute_units)), 1);
  }

  const Pass pass_;
  const PanelLoops loops_;
  const int64_t pitch_;  // It is odd, which spreads the blocks over the sets of the cache.
  const int64_t block_bytes_;
  int64_t panel_lines_ = 0;
  int64_t panels_ = 0;  // of a matrix. The last also takes lines that would fill no vector.
  std::vector<matmul::HostMatrices> sides_;
  Ref<CachedTables> tables_;
};

}  // namespace

int64_t HostLanes(DType dtype) { return FindPanelLoops(dtype).lanes; }

Dispatch PassOnHost(const Pass& pass, LineNests nests, const DeviceTraits& device,
                    std::span<const Storage> storages) {
  Dispatch outline{.constants = {0}};
  auto work = std::make_shared<HostPass>(pass, std::move(nests), device, storages, outline);
  return HostRoutine(std::move(work), std::move(outline));
}

}  // namespace sw::fft
