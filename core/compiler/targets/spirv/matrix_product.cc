// A workgroup computes a tile of the result, and each subgroup a block of matrices within it. The
// factors pass through local memory in slabs, and the next slab is fetched into registers while
// this one is multiplied.

#include "core/compiler/targets/spirv/matrix_product.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/compiler/targets/spirv/shader_vectors.h"
#include "core/compiler/targets/spirv/subgroups.h"

namespace sw::spirv {
namespace {

using Constants = MatrixProductConstants;
using Side = MatrixProduct::Side;

constexpr uint32_t kResultBinding = 2;
constexpr uint32_t kBandTiles = 8;
constexpr auto kRowMajor = spv::CooperativeMatrixLayoutRowMajorKHR;
constexpr auto kColumnMajor = spv::CooperativeMatrixLayoutColumnMajorKHR;

// The shape of a factor's slab as it lies in memory: contiguous runs of vectors.
struct Slab {
  Slab(const Side& side, uint32_t depth)
      : runs(side.lies_across ? depth : side.lines),
        run_length((side.lies_across ? side.lines : depth) / kMatrixVectorLength) {}

  // The distance between runs in local memory, where a spare vector avoids bank conflicts.
  uint32_t pitch() const { return run_length + 1; }
  uint32_t size() const { return runs * pitch(); }

  uint32_t runs;
  uint32_t run_length;
};

uint32_t LinesOfSubgroup(const Side& side) { return side.lines / side.subgroups; }
uint32_t MatricesOfSubgroup(const Side& side) { return LinesOfSubgroup(side) / side.matrix_lines; }

// One row of a subgroup's matrices of sums, on its way through local memory to be rounded.
struct Strip {
  explicit Strip(const MatrixProduct& product)
      : rows(product.sides[0].matrix_lines), columns(LinesOfSubgroup(product.sides[1])) {}

  uint32_t pitch() const { return (columns / kVectorWords) + 1; }
  uint32_t size() const { return rows * pitch(); }
  uint32_t rounded_vectors() const { return rows * columns / kMatrixVectorLength; }

  uint32_t rows;
  uint32_t columns;
};

Id MatrixType(Module& module, Id element, uint32_t rows, uint32_t columns,
              spv::CooperativeMatrixUse use) {
  return module.Type(spv::OpTypeCooperativeMatrixKHR,
                     {element, module.Uint32(spv::ScopeSubgroup), module.Uint32(rows),
                      module.Uint32(columns), module.Uint32(use)});
}

Id HalfType(Module& module, DType dtype) {
  if (dtype == DType::kFloat16) {
    module.Require(spv::CapabilityFloat16);
    return module.Type(spv::OpTypeFloat, {16});
  }
  module.RequireExtension("SPV_KHR_bfloat16");
  module.Require(spv::CapabilityBFloat16TypeKHR);
  module.Require(spv::CapabilityBFloat16CooperativeMatrixKHR);
  return module.Type(spv::OpTypeFloat, {16, spv::FPEncodingBFloat16KHR});
}

// A work-item's position in the product. Arrays of two are for the rows and the columns.
struct Place {
  Number item;
  Number subgroup;
  Number lane;
  std::array<Number, 2> subgroup_line;  // the first, within the tile
  std::array<Number, 2> tile;
  std::array<Number, 2> tiles;
  std::array<Number, 3> batch;
  Number matrix;  // of the result
  Number first_slab;
};

size_t SideOffset(uint32_t side) {
  return offsetof(Constants, sides) + (side * sizeof(Constants::Side));
}

Place FindPlace(ShaderWriter& writer, const MatrixProduct& product) {
  Place place{
      .item = {&writer.module(), NumberBySubgroups(writer.module(), product.subgroup_size)}};
  place.subgroup = place.item;
  place.lane = place.subgroup.TakeDigit(product.subgroup_size);
  Number subgroup = place.subgroup;
  for (const uint32_t i : {1, 0}) {
    const Side& side = product.sides[i];
    place.subgroup_line[i] = subgroup.TakeDigit(side.subgroups) * LinesOfSubgroup(side);
    place.tiles[i] = writer.Constant(SideOffset(i) + offsetof(Constants::Side, tiles));
  }
  Number group =
      writer.Position(spv::BuiltInWorkgroupId) + writer.Constant(offsetof(Constants, first_group));
  // Tiles are taken column by column in bands of rows, so that those in flight share their factors.
  Number band = group.TakeDigit(place.tiles[0] * place.tiles[1]);
  place.tile[1] = band.TakeDigit(place.tiles[1] * kBandTiles);
  const Number top = band * kBandTiles;
  place.tile[0] = top + place.tile[1].TakeDigit(Min(place.tiles[0] - top, top.Like(kBandTiles)));
  place.matrix = group;
  for (size_t axis = place.batch.size(); axis-- > 0;) {
    place.batch[axis] =
        group.TakeDigit(writer.Constant(offsetof(Constants, batch) + (axis * sizeof(uint32_t))));
  }
  place.first_slab = group * writer.Constant(offsetof(Constants, chunk_slabs));
  return place;
}

// Moves one factor from global memory, through registers and local memory, into a subgroup's
// cooperative matrices.
class Feed {
 public:
  Feed(ShaderWriter& writer, LocalVectors& local, const MatrixProduct& product, const Place& place,
       uint32_t binding)
      : writer_(writer),
        module_(writer.module()),
        local_(local),
        side_(product.sides[binding]),
        slab_(side_, product.slab_depth),
        matrix_depth_(product.matrix_depth),
        runs_at_once_(product.group_size() / slab_.run_length),
        layout_((binding == 0) == side_.lies_across ? kColumnMajor : kRowMajor),
        held_(slab_.runs / runs_at_once_),
        matrices_(MatricesOfSubgroup(side_)) {
    const Id half = HalfType(module_, product.dtype);
    matrix_ = binding == 0 ? MatrixType(module_, half, side_.matrix_lines, product.matrix_depth,
                                        spv::CooperativeMatrixUseMatrixAKHR)
                           : MatrixType(module_, half, product.matrix_depth, side_.matrix_lines,
                                        spv::CooperativeMatrixUseMatrixBKHR);
    for (Id& held : held_) held = module_.Variable(spv::StorageClassFunction, VectorType(module_));
    for (Id& matrix : matrices_) matrix = module_.Variable(spv::StorageClassFunction, matrix_);

    // Neighbouring work-items load neighbours in memory.
    Number run = place.item;
    const Number within = run.TakeDigit(slab_.run_length);
    FindAddress(place, binding, run, within);
    const uint32_t start = binding == 0 ? 0 : Slab(product.sides[0], product.slab_depth).size();
    own_slot_ = (run * slab_.pitch()) + within + start;
    Number line = place.subgroup_line[binding];
    if (side_.lies_across) line.TakeDigit(kMatrixVectorLength);
    subgroup_slot_ = (side_.lies_across ? line : line * slab_.pitch()) + start;
  }

  // Takes one of the chunk's slabs into registers.
  void Fetch(Number slab) {
    for (uint32_t i = 0; i < held_.size(); ++i) {
      const Id address = AddressOf(slab, slab.Like(i));
      module_.Do(spv::OpStore, {held_[i], Load(address, VectorType(module_), kVectorBytes)});
    }
  }

  // Fetches and shares a slab whose vectors are misaligned.
  void CopyByElements(Number slab) {
    writer_.Repeat(slab.Like(slab_.runs / runs_at_once_), [&](Number i) {
      local_.Store(own_slot_ + (i * (runs_at_once_ * slab_.pitch())),
                   LoadByElements(AddressOf(slab, i)));
    });
  }

  void Share() {
    for (uint32_t i = 0; i < held_.size(); ++i) {
      local_.Store(own_slot_ + (i * runs_at_once_ * slab_.pitch()),
                   module_.Compute(spv::OpLoad, VectorType(module_), {held_[i]}));
    }
  }

  // Takes the subgroup's matrices at one step through the slab into registers.
  void Read(Number step) {
    const Number first = subgroup_slot_ + (step * Distance(0, matrix_depth_));
    for (uint32_t i = 0; i < matrices_.size(); ++i) {
      const Number slot = first + Distance(i * side_.matrix_lines, 0);
      module_.Do(spv::OpStore,
                 {matrices_[i], local_.LoadMatrix(matrix_, slot, layout_, slab_.pitch())});
    }
  }

  // Returns the matrices of the last Read.
  Words Matrices() {
    Words values = matrices_;
    for (Id& value : values) value = module_.Compute(spv::OpLoad, matrix_, {value});
    return values;
  }

 private:
  // The offset in local memory, in vectors, of a move by these lines and this depth.
  uint32_t Distance(uint32_t lines, uint32_t depth) const {
    return ((side_.lies_across ? depth : lines) * slab_.pitch()) +
           ((side_.lies_across ? lines : depth) / kMatrixVectorLength);
  }

  void FindAddress(const Place& place, uint32_t binding, Number run, Number within) {
    const auto constant = [&](size_t offset) {
      return writer_.Constant(SideOffset(binding) + offset);
    };
    address_ = writer_.Address(binding);
    stride_ = constant(offsetof(Constants::Side, stride));
    const Number along_runs = stride_.Like(slab_.run_length);
    const Number across_runs = stride_ * slab_.runs;
    slab_stride_ = side_.lies_across ? across_runs : along_runs;
    first_ = constant(offsetof(Constants::Side, offset)) +
             (place.tile[binding] * (side_.lies_across ? along_runs : across_runs)) +
             (place.first_slab * slab_stride_) + (run * stride_) + within;
    for (size_t axis = 0; axis < place.batch.size(); ++axis) {
      const size_t offset = offsetof(Constants::Side, batch_strides) + (axis * sizeof(uint32_t));
      first_ = first_ + (place.batch[axis] * constant(offset));
    }
  }

  // Of the work-item's vector `i` in a slab.
  Id AddressOf(Number slab, Number i) {
    const Number index = first_ + (slab * slab_stride_) + (stride_ * (i * runs_at_once_));
    return writer_.Advance(address_, index, index.Like(kVectorBytes));
  }

  Id Load(Id address, Id type, uint32_t bytes) {
    const Id pointer = writer_.Pointer(address, type, bytes, /*is_read_only=*/true);
    return module_.Compute(spv::OpLoad, type, {pointer, spv::MemoryAccessAlignedMask, bytes});
  }

  Id LoadByElements(Id address) {
    module_.Require(spv::CapabilityStorageBuffer16BitAccess);
    return PackHalves(module_, [&](uint32_t i) {
      const Id at = writer_.Advance(address, first_.Like(i), first_.Like(sizeof(uint16_t)));
      const Id bits = Load(at, module_.Type(DType::kUint16), sizeof(uint16_t));
      return Number{&module_,
                    module_.Compute(spv::OpUConvert, module_.Type(DType::kUint32), {bits})};
    });
  }

  ShaderWriter& writer_;
  Module& module_;
  LocalVectors& local_;
  const Side side_;
  const Slab slab_;
  const uint32_t matrix_depth_;
  const uint32_t runs_at_once_;
  const spv::CooperativeMatrixLayout layout_;
  std::vector<Id> held_;      // variables
  std::vector<Id> matrices_;  // likewise
  Id matrix_ = 0;
  Id address_ = 0;
  Number first_;  // the work-item's first vector in the chunk's first slab
  Number stride_;
  Number slab_stride_;
  Number own_slot_;
  Number subgroup_slot_;
};

// The accumulators for a subgroup's part of the tile.
class Sums {
 public:
  Sums(ShaderWriter& writer, const MatrixProduct& product)
      : writer_(writer),
        module_(writer.module()),
        product_(product),
        sides_(product.sides),
        float_(module_.Type(DType::kFloat32)),
        matrix_(MatrixType(module_, float_, sides_[0].matrix_lines, sides_[1].matrix_lines,
                           spv::CooperativeMatrixUseMatrixAccumulatorKHR)),
        sums_(MatricesOfSubgroup(sides_[0]), std::vector<Id>(MatricesOfSubgroup(sides_[1]))) {
    const Id zeros =
        module_.Compute(spv::OpCompositeConstruct, matrix_, {module_.Constant(DType::kFloat32, 0)});
    for (std::vector<Id>& row : sums_) {
      for (Id& sum : row) {
        sum = module_.Variable(spv::StorageClassFunction, matrix_);
        module_.Do(spv::OpStore, {sum, zeros});
      }
    }
  }

  void Add(const std::vector<Id>& left, const std::vector<Id>& right) {
    for (size_t i = 0; i < left.size(); ++i) {
      for (size_t j = 0; j < right.size(); ++j) {
        const Id sum = module_.Compute(spv::OpCooperativeMatrixMulAddKHR, matrix_,
                                       {left[i], right[j], Get(i, j)});
        module_.Do(spv::OpStore, {sums_[i][j], sum});
      }
    }
  }

  void Store(const Place& place) {
    const Number columns = place.tiles[1] * sides_[1].lines;
    for (uint32_t i = 0; i < sums_.size(); ++i) {
      for (uint32_t j = 0; j < sums_[i].size(); ++j) {
        const Id address = Address(place, columns.Like(i * sides_[0].matrix_lines),
                                   columns.Like(j * sides_[1].matrix_lines), sizeof(float));
        module_.Do(
            spv::OpCooperativeMatrixStoreKHR,
            {writer_.Pointer(address, float_, sizeof(float), false), Get(i, j),
             module_.Uint32(kRowMajor), columns.id, spv::MemoryAccessAlignedMask, kVectorBytes});
      }
    }
  }

  // The epilogue that rounds. A cooperative matrix's layout among work-items is opaque, so the sums
  // go through local memory first.
  void StoreRounded(const Place& place, LocalVectors& local) {
    const Strip strip(product_);
    const Number start = place.subgroup * strip.size();
    for (uint32_t i = 0; i < sums_.size(); ++i) {
      writer_.Barrier();
      for (uint32_t j = 0; j < sums_[i].size(); ++j) {
        local.StoreMatrix(start + (j * sides_[1].matrix_lines / kVectorWords), Get(i, j), kRowMajor,
                          strip.pitch());
      }
      writer_.Barrier();
      writer_.Repeat(
          start.Like(strip.rounded_vectors() / product_.subgroup_size), [&](Number turn) {
            Number row = (turn * product_.subgroup_size) + place.lane;
            const Number vector = row.TakeDigit(strip.columns / kMatrixVectorLength);
            const Number slot = start + (row * strip.pitch()) + (vector * 2);
            const Id rounded = Round({local.Load(slot), local.Load(slot + 1)});
            const Id address = Address(place, row + (i * strip.rows), vector * kMatrixVectorLength,
                                       sizeof(uint16_t));
            module_.Do(spv::OpStore,
                       {writer_.Pointer(address, VectorType(module_), kVectorBytes, false), rounded,
                        spv::MemoryAccessAlignedMask, kVectorBytes});
          });
    }
  }

 private:
  Id Get(size_t i, size_t j) { return module_.Compute(spv::OpLoad, matrix_, {sums_[i][j]}); }

  // Of an element in the subgroup's part of the result.
  Id Address(const Place& place, Number row, Number column, uint32_t element_bytes) {
    const Number tile_row = (place.matrix * place.tiles[0]) + place.tile[0];
    const Id start = writer_.Advance(writer_.Address(kResultBinding),
                                     (tile_row * sides_[0].lines) + place.subgroup_line[0] + row,
                                     place.tiles[1] * (sides_[1].lines * element_bytes));
    return writer_.Advance(start,
                           (place.tile[1] * sides_[1].lines) + place.subgroup_line[1] + column,
                           column.Like(element_bytes));
  }

  // Two vectors of floats to one of halves.
  Id Round(std::array<Id, 2> floats) {
    return PackHalves(module_, [&](uint32_t i) {
      const Id bits = module_.Compute(spv::OpCompositeExtract, module_.Type(DType::kUint32),
                                      {floats[i / kVectorWords], i % kVectorWords});
      return RoundToHalf({&module_, bits}, product_.dtype);
    });
  }

  ShaderWriter& writer_;
  Module& module_;
  const MatrixProduct& product_;
  const std::array<Side, 2>& sides_;
  const Id float_;
  const Id matrix_;
  std::vector<std::vector<Id>> sums_;
};

using Feeds = std::array<Feed, 2>;

// The main loop is software-pipelined: each step's matrices are read before those of the previous
// step are multiplied, across slabs too. The last iterations fetch the last slab again, which costs
// less than a branch in each.
void SumAligned(ShaderWriter& writer, Number slabs, uint32_t steps, Feeds& feeds, Sums& sums) {
  const auto advance = [&](Number next_slab) {
    writer.Barrier();
    for (Feed& feed : feeds) feed.Share();
    writer.Barrier();
    for (Feed& feed : feeds) feed.Fetch(Min(next_slab, slabs - 1));
  };
  for (Feed& feed : feeds) feed.Fetch(slabs.Like(0));
  advance(slabs.Like(1));
  for (Feed& feed : feeds) feed.Read(slabs.Like(0));
  writer.Repeat(slabs, [&](Number slab) {
    for (uint32_t next = 1; next <= steps; ++next) {
      const std::array now = {feeds[0].Matrices(), feeds[1].Matrices()};
      if (next == steps) advance(slab + 2);
      for (Feed& feed : feeds) feed.Read(slab.Like(next % steps));
      sums.Add(now[0], now[1]);
    }
  });
}

void SumMisaligned(ShaderWriter& writer, Number slabs, uint32_t steps, Feeds& feeds, Sums& sums) {
  writer.Repeat(slabs, [&](Number slab) {
    writer.Barrier();
    for (Feed& feed : feeds) feed.CopyByElements(slab);
    writer.Barrier();
    writer.Repeat(slab.Like(steps), [&](Number step) {
      for (Feed& feed : feeds) feed.Read(step);
      const std::array now = {feeds[0].Matrices(), feeds[1].Matrices()};
      sums.Add(now[0], now[1]);
    });
  });
}

}  // namespace

uint32_t MatrixProduct::local_bytes() const {
  const uint32_t slabs = Slab(sides[0], slab_depth).size() + Slab(sides[1], slab_depth).size();
  const uint32_t strips = sides[0].subgroups * sides[1].subgroups * Strip(*this).size();
  return std::max(slabs, strips) * kVectorBytes;
}

bool MatrixProduct::DividesEvenly() const {
  const auto divides = [&](const Side& side) {
    const Slab slab(side, slab_depth);
    return side.matrix_lines >= kMatrixVectorLength && MatricesOfSubgroup(side) > 0 &&
           slab.run_length <= group_size() && slab.runs * slab.run_length >= group_size();
  };
  return matrix_depth >= kMatrixVectorLength && matrix_depth <= slab_depth &&
         std::ranges::all_of(sides, divides) && Strip(*this).rounded_vectors() >= subgroup_size;
}

std::string WriteMatrixProduct(const MatrixProduct& product) {
  ShaderWriter writer(kResultBinding + 1, sizeof(Constants));
  writer.module().RequireExtension("SPV_KHR_cooperative_matrix");
  writer.module().Require(spv::CapabilityCooperativeMatrixKHR);
  const Place place = FindPlace(writer, product);
  LocalVectors local(writer.module(), product.local_bytes());
  const Number slabs = Min(writer.Constant(offsetof(Constants, chunk_slabs)),
                           writer.Constant(offsetof(Constants, slabs)) - place.first_slab);
  const uint32_t steps = product.slab_depth / product.matrix_depth;
  Feeds feeds = {Feed(writer, local, product, place, 0), Feed(writer, local, product, place, 1)};
  Sums sums(writer, product);
  // The factors' alignment is not known until the kernel runs.
  const Number low_bits =
      (writer.LowHalfOfAddress(0) | writer.LowHalfOfAddress(1)) & (kVectorBytes - 1);
  writer.If(
      low_bits < low_bits.Like(1), [&] { SumAligned(writer, slabs, steps, feeds, sums); },
      [&] { SumMisaligned(writer, slabs, steps, feeds, sums); });
  product.rounds ? sums.StoreRounded(place, local) : sums.Store(place);
  return std::move(writer).Finish(product.group_size());
}

}  // namespace sw::spirv
