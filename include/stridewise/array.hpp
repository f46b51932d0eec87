// Arrays, ops, programs and files for C++17, in headers alone. docs/cpp.md is the guide.
//
//   namespace sw = stridewise;
//   const sw::Array x({2, 3}, {1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}, "vulkan");
//   const std::vector<float> sums = sw::sum(x * x[0], 1).ToVector<float>();
//
// Ops and dtypes are in lower case, since they have one name in every language. Failures are thrown
// as Error. The headers in cpp/ are the parts of this one, and are not meant to be included alone.
#ifndef STRIDEWISE_ARRAY_HPP_
#define STRIDEWISE_ARRAY_HPP_

#include "stridewise/cpp/array_class.hpp"
#include "stridewise/cpp/files.hpp"
#include "stridewise/cpp/functions.hpp"
#include "stridewise/cpp/operators.hpp"
#include "stridewise/cpp/ops.hpp"

#endif  // STRIDEWISE_ARRAY_HPP_
