// What all draws are made of: the block cipher of docs/random.md, and functions of floats that give
// the same bits on every device, as the devices' own do not.
#pragma once

#include <cmath>

#include "core/compiler/ir/builder.h"

namespace sw::random_stream {

// A 64-bit number as two uint32 values.
struct Words {
  ir::Value high;
  ir::Value low;
};

inline ir::Value ShiftedLeft(ir::Value bits, int count) { return bits << bits.Like(count); }
inline ir::Value ShiftedRight(ir::Value bits, int count) { return bits >> bits.Like(count); }
inline ir::Value LowBits(ir::Value bits, int count) {
  return bits & bits.Like(std::ldexp(1.0, count) - 1);
}

// From an integer of 32 or 64 bits.
Words Split(ir::Value number);
ir::Value Join(const Words& words);

// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011).
Words Threefry(const Words& key, const Words& counter);

// bits * 2^exponent, for a number that both int32 and the float type hold exactly.
ir::Value Scaled(ir::Value bits, DType type, int exponent);
// The top 24 or 53 bits, after a binary point.
ir::Value Fraction(const Words& words, DType type);
// By Box and Muller's method. Only float64 uses the second block.
ir::Value StandardNormal(const Words& first, const Words& second, DType type);

// The sum of coefficient(k) * x^(2k + 1), by Horner's rule: 7 terms in float32, or 11.
ir::Value OddSeries(ir::Value x, double (*coefficient)(int));
// Of a positive, normal number.
ir::Value Logarithm(ir::Value x);
// Of a number that is not positive.
ir::Value Exponential(ir::Value x);
// Within a quarter turn of zero.
ir::Value Sine(ir::Value x);

}  // namespace sw::random_stream
