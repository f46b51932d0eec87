#include "core/compiler/kernel_writer.h"

#include <cstring>

#include "core/compiler/conversion.h"

namespace sw {
namespace {

using ir::Value;

// Arrays of this size and more are taken not to fit the CPU's caches.
constexpr uint64_t kStreamingBytes = uint64_t{16} << 20;

DType StoredType(DType type) { return type == DType::kBool ? DType::kUint8 : HeldAs(type); }

}  // namespace

void SetConstant(std::span<uint64_t> constants, uint32_t offset, DType type, uint64_t bits) {
  std::byte* field = std::as_writable_bytes(constants).data() + offset;
  if (Bits(type) == 64) {
    std::memcpy(field, &bits, sizeof bits);
  } else {
    const auto narrow = static_cast<uint32_t>(bits);
    std::memcpy(field, &narrow, sizeof narrow);
  }
}

KernelWriter::KernelWriter(const LoopNest& nest, const Schedule& schedule,
                           std::span<const Storage> storages)
    : nest_(nest), schedule_(schedule), storages_(storages), builder_({schedule.group_size, 1, 1}) {
  first_group_ = Size(0);
}

Value KernelWriter::Param(DType type, uint64_t bits) {
  const uint32_t size = ItemSize(type);
  const uint32_t offset = (constant_bytes_ + size - 1) / size * size;
  constant_bytes_ = offset + size;
  written_.constants.resize((constant_bytes_ + 7) / 8);
  SetConstant(written_.constants, offset, type, bits);
  return builder_.Param(type, offset);
}

Value KernelWriter::GroupNumber() {
  return IndexAdd(first_group_, builder_.GroupId(schedule_.index_type));
}

// With several points all loads come first, so that they are in flight together.
std::vector<std::vector<Value>> KernelWriter::Evaluate(std::span<const Point> points) {
  std::vector values(points.size(), std::vector<Value>(nest_.terms.size()));
  for (const bool is_early_pass : {true, false}) {
    for (size_t i = 0; i < points.size(); ++i) {
      for (size_t t = 0; t < nest_.terms.size(); ++t) {
        const bool is_early = points.size() > 1 && nest_.terms[t].kind == Term::Kind::kLoad;
        if (is_early == is_early_pass) values[i][t] = Compute(nest_.terms[t], points[i], values[i]);
      }
    }
  }
  return values;
}

Value KernelWriter::Compute(const Term& term, const Point& point,
                            const std::vector<Value>& earlier) {
  Elements inputs;
  for (size_t i = 0; i < inputs.size() && term.inputs[i] >= 0; ++i) {
    inputs[i] = Widen(earlier[term.inputs[i]], nest_.terms[term.inputs[i]].dtype);
  }
  switch (term.kind) {
    case Term::Kind::kLoad: return Load(term.access, point);
    case Term::Kind::kPosition: return Address(term.access, point);
    case Term::Kind::kScalar: return ScalarValue(term);
    case Term::Kind::kCast: return Cast(inputs[0], term.dtype);
    case Term::Kind::kApply: break;
  }
  return Cast(term.function(inputs), term.dtype);
}

// Misaligned elements are taken apart into bytes, in little-endian order, on every target alike.
Value KernelWriter::Load(const Access& access, const Point& point) {
  const int binding = Binding(access.storage);
  const Value index = Address(access, point);
  if (storages_[access.storage].is_aligned) {
    return Cast(builder_.Load(StoredType(access.dtype), binding, index, point.exists),
                HeldAs(access.dtype));
  }
  const DType word = UnsignedOfBits(Bits(access.dtype));
  const Value first_byte = IndexMul(index, Index(ItemSize(word)));
  Value bits = builder_.Constant(word, 0);
  for (int i = 0; i < ItemSize(word); ++i) {
    const Value byte =
        builder_.Load(DType::kUint8, binding, IndexAdd(first_byte, Index(i)), point.exists);
    bits = bits | (Convert(byte, word) << bits.Like(8.0 * i));
  }
  return Bitcast(bits, HeldAs(access.dtype));
}

void KernelWriter::Store(const Access& access, const Point& point, Value value) {
  const int binding = Binding(access.storage);
  const Value index = Address(access, point);
  const Value stored = Convert(value, StoredType(access.dtype));
  if (storages_[access.storage].is_aligned) {
    builder_.Store(binding, index, stored, point.exists);
    return;
  }
  const Value bits = Bitcast(stored, UnsignedOfBits(Bits(access.dtype)));
  const Value first_byte = IndexMul(index, Index(ItemSize(access.dtype)));
  for (int i = 0; i < ItemSize(access.dtype); ++i) {
    builder_.Store(binding, IndexAdd(first_byte, Index(i)),
                   Convert(bits >> bits.Like(8.0 * i), DType::kUint8), point.exists);
  }
}

// The lane axis comes last, so that the unrolled elements of a work-item share the rest.
Value KernelWriter::Address(const Access& access, const Point& point) {
  Value& offset = offsets_[&access];
  if (!offset.exists()) offset = access.offset == 0 ? Index(0) : Size(access.offset);
  const std::vector<Value>& strides = Strides(access.strides);
  Value address = offset;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis == schedule_.lane_axis) continue;
    address = IndexAdd(address, IndexMul(point.indices[axis], strides[axis]));
  }
  return IndexAdd(address,
                  IndexMul(point.indices[schedule_.lane_axis], strides[schedule_.lane_axis]));
}

const std::vector<Value>& KernelWriter::Strides(const Dims& strides) {
  std::vector<Value>& values = strides_[strides];
  for (size_t axis = values.size(); axis < strides.size(); ++axis) {
    const int64_t stride = strides[axis];
    const bool is_fixed = stride == 0 || (stride == 1 && axis == schedule_.lane_axis);
    values.push_back(is_fixed ? Index(stride) : Size(stride));
  }
  return values;
}

int KernelWriter::Binding(int storage) {
  const auto [entry, is_new] = bindings_.try_emplace(storage);
  if (is_new) {
    entry->second = builder_.AddBinding(schedule_.streams_large_arrays &&
                                        storages_[storage].bytes >= kStreamingBytes);
    written_.storages.push_back(storage);
  }
  return entry->second;
}

// Float literals become part of the kernel, where targets can exploit them. Integers do not, since
// they are often sizes or counters, and each new one would compile another kernel.
Value KernelWriter::ScalarValue(const Term& term) {
  if (std::holds_alternative<double>(term.scalar)) {
    return Cast(builder_.Constant(ComputedAs(term.dtype), ToBits(term.scalar, term.dtype)),
                term.dtype);
  }
  Value& param = scalars_[&term];
  if (!param.exists()) {
    const auto* runtime = std::get_if<RuntimeFloat>(&term.scalar);
    param = Param(AccumulatorType(term.dtype),
                  runtime != nullptr ? 0 : ToBits(term.scalar, term.dtype));
    const auto offset = static_cast<uint32_t>(builder_.instruction(param).imm);
    if (runtime != nullptr) written_.floats.push_back({*runtime, term.dtype, offset});
  }
  return Cast(param, term.dtype);
}

WrittenKernel KernelWriter::Finish() && {
  written_.ir = std::move(builder_).Finish();
  // Also covers fields that turned out to be unused, which the dispatcher may still set.
  written_.ir.constant_bytes = static_cast<uint32_t>(written_.constants.size() * sizeof(uint64_t));
  return std::move(written_);
}

}  // namespace sw
