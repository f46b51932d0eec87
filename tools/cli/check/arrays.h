// Arrays for the checks. On the host their elements are doubles, whatever their dtype.
//
//   const View x = ToDevice(device, SW_FLOAT32, {1, 4, 9});
//   ExpectValues(Call("sqrt", {x}), SW_FLOAT32, {1, 2, 3}, "sqrt");
#pragma once

#include <variant>

#include "support.h"

namespace sw::cli {

using View = client::Owned<sw_view>;
using List = client::Owned<sw_list>;
using stridewise::ViewAt;
using Shape = std::vector<int64_t>;
using Values = std::vector<double>;
using Argument =
    std::variant<View, int64_t, double, sw_dtype, Shape, sw_device*, List, std::string, bool>;

std::string NameOf(sw_dtype dtype);
bool IsFloat(sw_dtype dtype);
// The dtype itself unless it is complex.
sw_dtype PartOf(sw_dtype dtype);
bool Supports(sw_device* device, sw_dtype dtype);
// Skips the check on a device without the dtype.
void Require(sw_device* device, sw_dtype dtype);

// Rounds floats to the dtype, and wraps integers.
Bytes Encode(sw_dtype dtype, const Values& values);
Values Decode(sw_dtype dtype, const Bytes& bytes);
Values Rounded(sw_dtype dtype, const Values& values);

Values Tabulate(int64_t count, const std::function<double(int64_t)>& element);
// Whole numbers from `low` to `high`.
Values RandomIntegers(int64_t count, int64_t low, int64_t high, uint64_t seed);

// Empty strides mean row-major.
View ViewOf(sw_buffer* buffer, sw_dtype dtype, const Shape& shape, const Shape& strides = {},
            uint64_t byte_offset = 0);
// An empty shape means one axis.
View ToDevice(sw_device* device, sw_dtype dtype, const Values& values, const Shape& shape = {});
sw_view_info Describe(const sw_view* view);

// Waits for the elements, and gives them in row-major order.
Values Read(sw_view* view);

List ListOf(const std::vector<Argument>& arguments);
View Call(const std::string& op, const std::vector<Argument>& arguments,
          const View& destination = {}, sw_queue* queue = nullptr);
// Runs `body` as a fused function of the arrays.
using FusedBody = std::function<std::vector<Argument>(const std::vector<View>&)>;
List CallFused(FusedBody body, const std::vector<Argument>& arrays);

// Waits for the device, then compares the elements in row-major order with the expected values,
// rounded to the dtype. With `ulps` of 0 even the signs of zeros must agree.
void ExpectValues(sw_view* view, sw_dtype dtype, const Values& expected, const std::string& what,
                  int ulps = 0);

}  // namespace sw::cli
