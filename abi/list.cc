#include "core/list.h"

#include "abi/boundary.h"

using namespace sw;
using namespace sw::abi;

namespace {

template <typename T>
sw_status* Set(sw_list* list, int64_t index, T value) {
  return Guard([&] {
    auto& target = Get<List>(list, "list");
    index == SW_APPEND ? target.AppendLeaf(value) : target.Set(index, value);
  });
}

template <typename T>
const T& Read(const sw_list* list, int64_t index, sw_kind kind) {
  return std::get<T>(Get<List>(list, "list").At(index, kind));
}

}  // namespace

sw_status* sw_list_create(sw_list** out_list) {
  return Produce(out_list, [] { return MakeRef<List>(); });
}

sw_status* sw_list_size(const sw_list* list, int64_t* out_size) {
  return Answer(out_size, [&] { return Get<List>(list, "list").size(); });
}

sw_status* sw_list_resize(sw_list* list, int64_t size) {
  return Guard([&] { Get<List>(list, "list").Resize(size); });
}

sw_status* sw_list_kind(const sw_list* list, int64_t index, sw_kind* out_kind) {
  return Answer(out_kind, [&] { return KindOf(Get<List>(list, "list").At(index)); });
}

sw_status* sw_list_find(const sw_list* list, const char* name, int64_t* out_index) {
  return Answer(out_index, [&] {
    const auto& pairs = Get<List>(list, "list");
    const std::string_view wanted = RequiredText(name, "name");
    for (int64_t i = 0; i + 1 < pairs.size(); i += 2) {
      const auto* found = std::get_if<std::string>(&pairs.At(i));
      if (found != nullptr && *found == wanted) return i + 1;
    }
    Fail(SW_NOT_FOUND, "the list has no value named '", wanted, "'");
  });
}

sw_status* sw_list_set_bool(sw_list* list, int64_t index, int32_t value) {
  return Set(list, index, value != 0);
}

sw_status* sw_list_set_int64(sw_list* list, int64_t index, int64_t value) {
  return Set(list, index, value);
}

sw_status* sw_list_set_uint64(sw_list* list, int64_t index, uint64_t value) {
  return Set(list, index, value);
}

sw_status* sw_list_set_float64(sw_list* list, int64_t index, double value) {
  return Set(list, index, value);
}

sw_status* sw_list_set_complex(sw_list* list, int64_t index, double real, double imaginary) {
  return Set(list, index, Complex{real, imaginary});
}

sw_status* sw_list_set_string(sw_list* list, int64_t index, const char* value) {
  return Guard(
      [&] { Get<List>(list, "list").Set(index, std::string(RequiredText(value, "value"))); });
}

sw_status* sw_list_set_dtype(sw_list* list, int64_t index, sw_dtype value) {
  return Guard([&] { Get<List>(list, "list").Set(index, CheckedDType(value)); });
}

sw_status* sw_list_set_object(sw_list* list, int64_t index, void* handle) {
  return Guard([&] {
    auto& target = Get<List>(list, "list");
    if (handle == nullptr) return target.Set(index, Slot());
    auto object = Ref<Object>::Retain(&GetObject(handle, "handle"));
    const bool is_leaf = index == SW_APPEND && object->kind() != List::kKind;
    is_leaf ? target.AppendLeaf(std::move(object)) : target.Set(index, std::move(object));
  });
}

sw_status* sw_list_get_bool(const sw_list* list, int64_t index, int32_t* out_value) {
  return Answer(out_value, [&] { return Read<bool>(list, index, SW_KIND_BOOL) ? 1 : 0; });
}

sw_status* sw_list_get_int64(const sw_list* list, int64_t index, int64_t* out_value) {
  return Answer(out_value, [&] { return Read<int64_t>(list, index, SW_KIND_INT64); });
}

sw_status* sw_list_get_uint64(const sw_list* list, int64_t index, uint64_t* out_value) {
  return Answer(out_value, [&] { return Read<uint64_t>(list, index, SW_KIND_UINT64); });
}

sw_status* sw_list_get_float64(const sw_list* list, int64_t index, double* out_value) {
  return Answer(out_value, [&] { return Read<double>(list, index, SW_KIND_FLOAT64); });
}

sw_status* sw_list_get_complex(const sw_list* list, int64_t index, double* out_real,
                               double* out_imaginary) {
  return Answer(out_real, [&] {
    const Complex value = Read<Complex>(list, index, SW_KIND_COMPLEX);
    Required(out_imaginary, "out_imaginary") = value.imaginary;
    return value.real;
  });
}

sw_status* sw_list_get_string(const sw_list* list, int64_t index, const char** out_value) {
  return Answer(out_value, [&] { return Read<std::string>(list, index, SW_KIND_STRING).c_str(); });
}

sw_status* sw_list_get_dtype(const sw_list* list, int64_t index, sw_dtype* out_value) {
  return Answer(out_value,
                [&] { return static_cast<sw_dtype>(Read<DType>(list, index, SW_KIND_DTYPE)); });
}

sw_status* sw_list_get_object(const sw_list* list, int64_t index, sw_kind kind, void* out_handle) {
  return Produce(static_cast<void**>(out_handle), [&] {
    if (kind < SW_KIND_LIST) Fail(SW_WRONG_TYPE, DescribeKind(kind), " is no kind of handle");
    return Read<Ref<Object>>(list, index, kind);
  });
}
