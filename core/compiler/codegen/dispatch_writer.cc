#include "core/compiler/codegen/dispatch_writer.h"

#include <algorithm>
#include <cstring>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/vectors.h"

namespace sw {
namespace {

using ir::Value;

DType StoredType(DType type) { return type == DType::kBool ? DType::kUint8 : HeldAs(type); }

// The index of a run's first piece.
Value InPieces(Value first, DType dtype, DType piece) {
  return first >> first.Like(std::countr_zero<unsigned>(ItemSize(piece) / ItemSize(dtype)));
}

}  // namespace

std::vector<Value> UnpackRun(std::span<const Value> pieces, DType dtype) {
  std::vector<Value> run = ir::Unpack(pieces, StoredType(dtype));
  for (Value& element : run) element = Cast(element, HeldAs(dtype));
  return run;
}

void SetConstant(std::span<uint64_t> constants, uint32_t offset, DType type, uint64_t bits) {
  std::byte* field = std::as_writable_bytes(constants).data() + offset;
  if (Bits(type) == 64) {
    std::memcpy(field, &bits, sizeof bits);
  } else {
    const auto narrow = static_cast<uint32_t>(bits);
    std::memcpy(field, &narrow, sizeof narrow);
  }
}

DispatchWriter::DispatchWriter(std::span<const Storage> storages, uint32_t group_size,
                               DType index_type, bool streams_large_arrays)
    : storages_(storages),
      group_size_(group_size),
      streams_large_arrays_(streams_large_arrays),
      builder_({group_size, 1, 1}),
      dispatch_{.index_type = index_type} {
  first_group_ = Size(0);
}

Value DispatchWriter::Param(DType type, uint64_t bits) {
  const uint32_t size = ItemSize(type);
  const uint32_t offset = (constant_bytes_ + size - 1) / size * size;
  constant_bytes_ = offset + size;
  dispatch_.constants.resize((constant_bytes_ + 7) / 8);
  SetConstant(dispatch_.constants, offset, type, bits);
  return builder_.Param(type, offset);
}

Value DispatchWriter::ScalarParam(const Scalar& scalar, DType dtype) {
  if (IsComplex(scalar) && dtype == DType::kBool) {
    return IsRuntime(scalar) ? ScalarParam(scalar, DType::kComplex64)
                             : ScalarParam(ToComplex(scalar, {}) != Complex{}, dtype);
  }
  if (IsComplex(dtype)) {
    const Value real = ScalarParam(scalar, PartOf(dtype));
    return {real,
            IsComplex(scalar) ? ScalarParam(ImaginaryPart(scalar), real.type()) : real.Like(0)};
  }
  const auto* pair = std::get_if<RuntimeComplex>(&scalar);
  const auto* runtime = pair != nullptr ? &pair->real : std::get_if<RuntimeFloat>(&scalar);
  const Value param = Param(AccumulatorType(dtype), runtime != nullptr ? 0 : ToBits(scalar, dtype));
  const auto offset = static_cast<uint32_t>(builder_.instruction(param).imm);
  if (runtime != nullptr) dispatch_.floats.push_back({*runtime, dtype, offset});
  return param;
}

Value DispatchWriter::GroupNumber() {
  return IndexAdd(first_group_, builder_.GroupId(dispatch_.index_type));
}

Value DispatchWriter::ItemNumber() {
  return IndexAdd(IndexMul(GroupNumber(), Index(group_size_)),
                  builder_.LocalId(dispatch_.index_type));
}

Value DispatchWriter::Load(Array array, Value index, Value condition) {
  const int binding = Binding(array.storage);
  const DType held = HeldAs(array.dtype);
  if (storages_[array.storage].is_aligned) {
    return Cast(builder_.Load(StoredType(held), binding, index, condition), held);
  }
  return LoadBytes(held, binding, IndexMul(index, Index(ItemSize(held))), condition);
}

void DispatchWriter::Store(Array array, Value index, Value value, Value condition) {
  const int binding = Binding(array.storage);
  const Value stored = Convert(value, StoredType(array.dtype));
  if (storages_[array.storage].is_aligned) return builder_.Store(binding, index, stored, condition);
  StoreBytes(binding, IndexMul(index, Index(ItemSize(array.dtype))), stored, condition);
}

std::vector<Value> DispatchWriter::LoadPieces(Array array, Value first, int count,
                                              Value condition) {
  const int bytes = count * ItemSize(array.dtype);
  const DType piece = ir::PieceOf(bytes);
  std::vector<Value> pieces(bytes / ItemSize(piece));
  for (int i = 0; i < std::ssize(pieces); ++i) {
    const Value index = IndexAdd(InPieces(first, array.dtype, piece), Index(i));
    pieces[i] = builder_.Load(piece, Binding(array.storage), index, condition);
  }
  return pieces;
}

void DispatchWriter::StoreRun(Array array, Value first, std::vector<Value> run, Value condition) {
  for (Value& element : run) element = Convert(element, StoredType(array.dtype));
  const std::vector<Value> pieces = ir::Pack(run);
  for (int i = 0; i < std::ssize(pieces); ++i) {
    const Value index = IndexAdd(InPieces(first, array.dtype, pieces[i].type()), Index(i));
    builder_.Store(Binding(array.storage), index, pieces[i], condition);
  }
}

// Misaligned elements are taken apart into bytes, in little-endian order, on every target alike.
Value DispatchWriter::LoadBytes(DType dtype, int binding, Value first, Value condition) {
  if (IsComplex(dtype)) {
    const Value second = IndexAdd(first, Index(ItemSize(dtype) / 2));
    const Value real = LoadBytes(PartOf(dtype), binding, first, condition);
    return {real, LoadBytes(PartOf(dtype), binding, second, condition)};
  }
  const DType word = UnsignedOfBits(Bits(dtype));
  Value bits = builder_.Constant(word, 0);
  for (int i = 0; i < ItemSize(word); ++i) {
    const Value byte = builder_.Load(DType::kUint8, binding, IndexAdd(first, Index(i)), condition);
    bits = bits | (Convert(byte, word) << bits.Like(8.0 * i));
  }
  return Bitcast(bits, dtype);
}

void DispatchWriter::StoreBytes(int binding, Value first, Value value, Value condition) {
  const int size = ItemSize(value.type());
  if (IsComplex(value.type())) {
    StoreBytes(binding, first, value.real(), condition);
    return StoreBytes(binding, IndexAdd(first, Index(size / 2)), value.imaginary(), condition);
  }
  const Value bits = Bitcast(value, UnsignedOfBits(8 * size));
  for (int i = 0; i < size; ++i) {
    builder_.Store(binding, IndexAdd(first, Index(i)),
                   Convert(bits >> bits.Like(8.0 * i), DType::kUint8), condition);
  }
}

int DispatchWriter::Binding(int storage) {
  const auto [entry, is_new] = bindings_.try_emplace(storage);
  if (is_new) {
    entry->second =
        builder_.AddBinding(streams_large_arrays_ && storages_[storage].bytes >= kStreamingBytes);
    dispatch_.bindings.push_back({storage, SW_ACCESS_READ});
  }
  return entry->second;
}

Dispatch DispatchWriter::Finish(int64_t group_count, double cost) && {
  dispatch_.ir = std::move(builder_).Finish();
  // Also covers fields that turned out to be unused, which the plan may still set.
  dispatch_.ir.constant_bytes =
      static_cast<uint32_t>(dispatch_.constants.size() * sizeof(uint64_t));
  for (size_t i = 0; i < dispatch_.bindings.size(); ++i) {
    if (const uint32_t access = dispatch_.ir.bindings[i].access)
      dispatch_.bindings[i].access = access;
  }
  dispatch_.group_count = group_count;
  dispatch_.cost = cost;
  return std::move(dispatch_);
}

}  // namespace sw
