#include "arrays.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace sw::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

size_t ItemSize(sw_dtype dtype) { return SW_DTYPE_BITS(dtype) / 8; }
bool IsSigned(sw_dtype dtype) { return SW_DTYPE_CODE(dtype) == SW_DTYPE_CODE(SW_INT8); }

bool IsHalf(sw_dtype dtype) { return dtype == SW_FLOAT16 || dtype == SW_BFLOAT16; }

// The two 16-bit floats, for finite values only.
class HalfFormat {
 public:
  explicit HalfFormat(sw_dtype dtype)
      : fraction_bits_(dtype == SW_FLOAT16 ? 10 : 7),
        least_exponent_(dtype == SW_FLOAT16 ? -14 : -126) {}

  uint64_t ToBits(double value) const {
    const int exponent = std::max(std::ilogb(value), least_exponent_);
    // Its leading 1 adds to the exponent's field, as does a carry from rounding.
    const int64_t significand = std::llrint(std::ldexp(std::abs(value), fraction_bits_ - exponent));
    const int64_t field = int64_t{exponent - least_exponent_} << fraction_bits_;
    return (std::signbit(value) ? kSign : 0) + field + significand;
  }

  double FromBits(uint64_t bits) const {
    const int steps = std::max(static_cast<int>(bits % kSign >> fraction_bits_) - 1, 0);
    const int significand = static_cast<int>(bits % kSign) - (steps << fraction_bits_);
    const double magnitude = std::ldexp(significand, least_exponent_ + steps - fraction_bits_);
    return bits >= kSign ? -magnitude : magnitude;
  }

 private:
  static constexpr uint64_t kSign = 0x8000;

  int fraction_bits_;
  int least_exponent_;
};

uint64_t ToBits(sw_dtype dtype, double value) {
  if (IsHalf(dtype)) return HalfFormat(dtype).ToBits(value);
  if (dtype == SW_FLOAT64) return std::bit_cast<uint64_t>(value);
  if (dtype == SW_FLOAT32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (dtype == SW_BOOL) return value != 0 ? 1 : 0;
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

double FromBits(sw_dtype dtype, uint64_t bits) {
  if (IsHalf(dtype)) return HalfFormat(dtype).FromBits(bits);
  if (dtype == SW_FLOAT64) return std::bit_cast<double>(bits);
  if (dtype == SW_FLOAT32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (!IsSigned(dtype)) return static_cast<double>(bits);
  const uint32_t unused = 64 - SW_DTYPE_BITS(dtype);
  return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

bool Agree(sw_dtype dtype, double actual, double expected, int ulps) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (ulps == 0 || expected == 0 || std::isinf(expected)) {
    return actual == expected && std::signbit(actual) == std::signbit(expected);
  }
  const int fraction_bits = dtype == SW_FLOAT32 ? 23 : 52;
  return std::abs(actual - expected) <= std::ldexp(ulps, std::ilogb(expected) - fraction_bits);
}

struct Appender {
  sw_status* operator()(const View& view) const { return Object(view.get()); }
  sw_status* operator()(const List& items) const { return Object(items.get()); }
  sw_status* operator()(sw_device* device) const { return Object(device); }
  sw_status* operator()(int64_t value) const { return sw_list_set_int64(list, SW_APPEND, value); }
  sw_status* operator()(bool value) const { return sw_list_set_bool(list, SW_APPEND, value); }
  sw_status* operator()(double value) const { return sw_list_set_float64(list, SW_APPEND, value); }
  sw_status* operator()(sw_dtype dtype) const { return sw_list_set_dtype(list, SW_APPEND, dtype); }
  sw_status* operator()(const std::string& text) const {
    return sw_list_set_string(list, SW_APPEND, text.c_str());
  }
  sw_status* operator()(const Shape& shape) const {
    return Object(ListOf({shape.begin(), shape.end()}).get());
  }
  sw_status* Object(void* handle) const { return sw_list_set_object(list, SW_APPEND, handle); }

  sw_list* list;
};

sw_status* SW_CALL TraceBody(void* body, const sw_list* arguments, sw_list* results) {
  try {
    std::vector<View> arrays(client::SizeOf(arguments));
    for (int64_t i = 0; i < std::ssize(arrays); ++i) arrays[i] = ViewAt(arguments, i);
    for (const Argument& result : (*static_cast<FusedBody*>(body))(arrays)) {
      Check(std::visit(Appender{results}, result));
    }
    return nullptr;
  } catch (const std::exception& error) {
    return sw_status_create(SW_INTERNAL, error.what());
  }
}

}  // namespace

std::string NameOf(sw_dtype dtype) {
  const char* name = nullptr;
  Check(sw_dtype_name(dtype, &name));
  return name;
}

bool IsFloat(sw_dtype dtype) { return IsHalf(dtype) || dtype == SW_FLOAT32 || dtype == SW_FLOAT64; }

sw_dtype PartOf(sw_dtype dtype) {
  if (dtype == SW_COMPLEX64) return SW_FLOAT32;
  return dtype == SW_COMPLEX128 ? SW_FLOAT64 : dtype;
}

bool Supports(sw_device* device, sw_dtype dtype) {
  if (SW_DTYPE_BITS(dtype) == 32) return true;
  // Bools and 16-bit floats are loaded and stored as integers.
  const char* kind = dtype == SW_FLOAT64 ? "float" : "int";
  return Query(device, Text(kind, SW_DTYPE_BITS(dtype)).c_str()) != 0;
}

void Require(sw_device* device, sw_dtype dtype) {
  if (!Supports(device, dtype)) throw Skipped("the device has no " + NameOf(dtype));
}

Bytes Encode(sw_dtype dtype, const Values& values) {
  const size_t size = ItemSize(dtype);
  Bytes bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = ToBits(dtype, values[i]);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

Values Decode(sw_dtype dtype, const Bytes& bytes) {
  dtype = PartOf(dtype);  // A complex number gives its two parts.
  const size_t size = ItemSize(dtype);
  Values values(bytes.size() / size);
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    values[i] = FromBits(dtype, bits);
  }
  return values;
}

Values Rounded(sw_dtype dtype, const Values& values) {
  return Decode(dtype, Encode(dtype, values));
}

Values Tabulate(int64_t count, const std::function<double(int64_t)>& element) {
  Values values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = element(i);
  return values;
}

Values RandomIntegers(int64_t count, int64_t low, int64_t high, uint64_t seed) {
  return Tabulate(count, [&](int64_t i) {
    const uint64_t noise = (uint64_t{Noise(seed, 2 * i)} << 32) | Noise(seed, (2 * i) + 1);
    return static_cast<double>(low + static_cast<int64_t>(noise % (high - low + 1)));
  });
}

View ViewOf(sw_buffer* buffer, sw_dtype dtype, const Shape& shape, const Shape& strides,
            uint64_t byte_offset) {
  View view;
  Check(sw_view_create(buffer, dtype, static_cast<int32_t>(shape.size()), shape.data(),
                       strides.empty() ? nullptr : strides.data(), byte_offset, 0, view.out()));
  return view;
}

View ToDevice(sw_device* device, sw_dtype dtype, const Values& values, const Shape& shape) {
  return ViewOf(Upload(device, Encode(dtype, values)), dtype,
                shape.empty() ? Shape{std::ssize(values)} : shape);
}

sw_view_info Describe(const sw_view* view) {
  sw_view_info info{sizeof info};
  Check(sw_view_describe(view, &info));
  return info;
}

Values Read(sw_view* view) {
  const sw_view_info info = Describe(view);
  size_t size = ItemSize(info.dtype);
  for (int32_t axis = 0; axis < info.rank; ++axis) size *= info.shape[axis];
  Bytes bytes(size);
  Check(sw_view_read(view, bytes.data(), size));
  return Decode(info.dtype, bytes);
}

List ListOf(const std::vector<Argument>& arguments) {
  List list;
  Check(sw_list_create(list.out()));
  for (const Argument& argument : arguments) Check(std::visit(Appender{list}, argument));
  return list;
}

View Call(const std::string& op, const std::vector<Argument>& arguments, const View& destination,
          sw_queue* queue) {
  const List results = ListOf({});
  Check(sw_op_call(op.c_str(), queue, ListOf(arguments), ListOf({destination}), results));
  return ViewAt(results, 0);
}

List CallFused(FusedBody body, const std::vector<Argument>& arrays) {
  client::Owned<sw_function> function;
  Check(sw_function_fuse("check", TraceBody, &body, nullptr, function.out()));
  List results = ListOf({});
  Check(sw_function_call(function, nullptr, ListOf(arrays), nullptr, results));
  return results;
}

void ExpectValues(sw_view* view, sw_dtype dtype, const Values& expected, const std::string& what,
                  int ulps) {
  const sw_view_info info = Describe(view);
  Expect(info.dtype == dtype,
         Text(what, " has dtype ", NameOf(info.dtype), ", not ", NameOf(dtype)));
  Synchronize(info.device);
  Bytes bytes(expected.size() * ItemSize(dtype));
  Check(sw_view_read(view, bytes.data(), bytes.size()));
  const Values actual = Decode(dtype, bytes);
  const Values wanted = Rounded(dtype, expected);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (Agree(dtype, actual[i], wanted[i], ulps)) continue;
    Expect(false, Text(what, ": element ", i, " of ", actual.size(), " is ", actual[i], ", not ",
                       wanted[i]));
  }
}

}  // namespace sw::cli
