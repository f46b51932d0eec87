// How an IR value is represented while a block program is written, and the conversions between
// representations. Uniform, affine and prefix values stay symbolic, and are expanded into lanes
// only when a pass needs them.
#pragma once

#include "core/compiler/targets/host/writer.h"

namespace sw::host {

// The width of a bool that no comparison has given one. Most comparisons are of 32-bit values.
inline constexpr int kBoolWidth = 4;

struct Value {
  enum class Kind : uint8_t {
    kNone,
    kScalar,  // `slot` in all lanes
    kAffine,  // the integer slot + lane * stride, which does not wrap
    kPrefix,  // a bool that is true in the first `slot` lanes
    kLanes,   // `place`
  };

  static Value Scalar(Slot slot) { return {Kind::kScalar, slot}; }
  static Value Affine(Slot base, Slot stride) { return {Kind::kAffine, base, stride}; }
  static Value Prefix(Slot count) { return {Kind::kPrefix, count}; }
  static Value InLanes(const Place& place) { return {.kind = Kind::kLanes, .place = place}; }

  bool exists() const { return kind != Kind::kNone; }
  bool is_uniform() const { return kind == Kind::kScalar || place.kind == Place::Kind::kLine; }
  // A uniform integer is affine too, with a stride of 0.
  bool is_affine() const { return kind == Kind::kAffine || is_uniform(); }
  // Whether a condition holds in a prefix of the lanes. An absent condition holds in all of them.
  bool is_prefix() const { return kind == Kind::kNone || kind == Kind::kPrefix || is_uniform(); }

  Kind kind = Kind::kNone;
  Slot slot = kZeroSlot;
  Slot stride = kZeroSlot;
  Place place;
};

// The value in the first lane of an affine value.
Slot ToScalar(Writer& writer, const Value& value);

// Only a mask may be given another width than its own.
Place ToLanes(Writer& writer, const Value& value, int width);
// The same for a bool, at the width that it has.
Place ToMask(Writer& writer, const Value& condition);

// How many of the first `lanes` lanes meet a condition that is a prefix.
Slot CountWhere(Writer& writer, const Value& condition, Slot lanes);

// The active lanes that meet a condition. The second gives a mask even where a count would do.
Lanes Where(Writer& writer, const Value& condition);
Lanes MaskWhere(Writer& writer, const Value& condition);

Place NewVariable(Writer& writer, const Value& initial, int width);
// What a variable, or memory that all lanes may read, holds now.
Value CopyOf(Writer& writer, const Place& place);

}  // namespace sw::host
