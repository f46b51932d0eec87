#include "python/bindings/tree.h"

#include <array>

#include "python/bindings/array.h"
#include "python/bindings/call.h"
#include "python/bindings/list.h"

namespace sw::python {
namespace {

// A marker holds one of these in its low bits, and a count above them.
constexpr uint64_t kTuple = 1;
constexpr uint64_t kList = 2;
constexpr uint64_t kDict = 3;      // Keys and values alternate.
constexpr uint64_t kKeywords = 4;  // Likewise.
constexpr uint64_t kTyped = 5;  // The count numbers a class, made from the one value that follows.
constexpr int kCountShift = 3;
constexpr uint64_t kKindMask = (1 << kCountShift) - 1;

constexpr int kMaxDepth = 64;
constexpr int64_t kMostSlots = 250'000;

bool IsNamedTuple(nb::handle value) {
  return PyTuple_Check(value.ptr()) && nb::hasattr(value, "_make");
}

nb::object Restore(nb::handle type, nb::handle value) {
  if (MatchArray(value) == nullptr) return nb::getattr(type, "_make", type)(value);
  // The placeholder of a NumPy float.
  return CallOp(FindOp("full"), std::array{nb::tuple().ptr(), value.ptr(), type.ptr()});
}

}  // namespace

bool TreeWriter::TryWrite(nb::handle value) {
  PyObject* object = value.ptr();
  if (const Array* array = MatchArray(value)) {
    Check(sw_list_set_object(list_, SW_APPEND, array->view()));
  } else if (IsPlainNumber(value)) {
    SetNumber(list_, SW_APPEND, value);
  } else if (PyTuple_CheckExact(object)) {
    WriteItems(kTuple, value);
  } else if (PyList_CheckExact(object)) {
    WriteItems(kList, value);
  } else if (PyDict_CheckExact(object)) {
    WriteItems(kDict, value);
  } else if (IsNamedTuple(value)) {
    WriteType(value.type());
    WriteItems(kTuple, value);
  } else if (!value.is_none() && !PyUnicode_Check(object) && IsNumpyScalar(value)) {
    WriteNumpyScalar(value);
  } else {
    return SetValue(list_, SW_APPEND, value);
  }
  return true;
}

void TreeWriter::Write(nb::handle value) {
  if (TryWrite(value)) return;
  Raise(PyExc_TypeError,
        "a fused function takes and returns Arrays (see asarray), numbers, None, strings, dtypes, "
        "devices, and tuples, lists and dicts of them, not %S",
        nb::inst_name(value).ptr());
}

void TreeWriter::WriteKeywords(nb::handle keywords) { WriteItems(kKeywords, keywords); }

void TreeWriter::WriteItems(uint64_t marker, nb::handle container) {
  if (++depth_ > kMaxDepth) {
    Raise(PyExc_ValueError, "a fused function's values nest deeper than %d levels", kMaxDepth);
  }
  // Containers that share their items could expand beyond any memory.
  if (ListSize(list_) > kMostSlots) {
    Raise(PyExc_ValueError, "a fused function's values exceed the limit of 250000");
  }
  const bool is_dict = marker == kDict || marker == kKeywords;
  // A snapshot, so that the count stays true whatever other threads do.
  const nb::tuple items(is_dict ? Own(PyDict_Items(container.ptr())) : container);
  Check(sw_list_set_uint64(list_, SW_APPEND, marker | items.size() << kCountShift));
  for (const nb::handle item : items) {
    if (!is_dict) {
      Write(item);
      continue;
    }
    const nb::object key = item[0];
    if (!PyUnicode_Check(key.ptr()) && !PyLong_Check(key.ptr())) {
      Raise(PyExc_TypeError, "the keys of a fused function's dicts are strings or ints, not %R",
            key.ptr());
    }
    Write(key);
    Write(item[1]);
  }
  --depth_;
}

void TreeWriter::WriteType(nb::handle type) {
  auto types = nb::borrow<nb::list>(types_);
  uint64_t number = 0;
  while (number < types.size() && !type.is(types[number])) ++number;
  if (number == types.size()) types.append(type);
  Check(sw_list_set_uint64(list_, SW_APPEND, kTyped | number << kCountShift));
}

// They keep their dtypes, as in an eager call. They travel as Python's numbers do, so that they
// belong to no device.
void TreeWriter::WriteNumpyScalar(nb::handle value) {
  WriteType(value.type());
  if (!SetNumber(list_, SW_APPEND, value.attr("item")())) {
    Raise(PyExc_TypeError, "a fused function cannot take %S", nb::inst_name(value).ptr());
  }
}

uint64_t TreeReader::PeekMarker() const {
  sw_kind kind = SW_KIND_NULL;
  Check(sw_list_kind(list_, next_, &kind));
  if (kind != SW_KIND_UINT64) return 0;
  uint64_t marker = 0;
  Check(sw_list_get_uint64(list_, next_, &marker));
  return marker <= INT64_MAX ? marker : 0;
}

nb::object TreeReader::Read() {
  const uint64_t marker = PeekMarker();
  if (marker == 0) return GetSlot(list_, next_++);
  ++next_;
  const uint64_t count = marker >> kCountShift;
  switch (marker & kKindMask) {
    case kTuple: return nb::tuple(ReadItems(count));
    case kList: return ReadItems(count);
    case kTyped: return Restore(nb::object(types_[count]), Read());
    default: return ReadDict(count);
  }
}

void TreeReader::ReadArguments(nb::list& positional, nb::dict& keywords) {
  for (const int64_t size = ListSize(list_); next_ < size;) {
    if ((PeekMarker() & kKindMask) == kKeywords) {
      keywords.update(Read());
    } else {
      positional.append(Read());
    }
  }
}

nb::list TreeReader::ReadItems(uint64_t count) {
  nb::list items;
  for (; count > 0; --count) items.append(Read());
  return items;
}

nb::dict TreeReader::ReadDict(uint64_t count) {
  nb::dict items;
  for (; count > 0; --count) {
    const nb::object key = Read();
    items[key] = Read();
  }
  return items;
}

}  // namespace sw::python
