#include "python/bindings/array.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "python/bindings/buffer_protocol.h"
#include "python/bindings/call.h"
#include "python/bindings/constructor.h"
#include "python/bindings/deferred.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/elements.h"
#include "python/bindings/indexing.h"
#include "python/bindings/operators.h"
#include "python/bindings/sizes.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// Subclasses of Array that count as numbers.Integral, Real and Complex; see _scalars.py.
std::array<PyObject*, 3> scalar_classes{};

nb::tuple StridesOf(const Array& self) {
  if (Tracer* tracer = Tracer::Current()) {
    if (tracer->is_exporting() && self.is_placeholder()) {
      Raise(PyExc_RuntimeError, "a program takes any strides, so it cannot read them");
    }
    tracer->NoteStrides();
  }
  nb::list strides;
  for (const int64_t stride : self.strides()) strides.append(stride);
  return nb::tuple(strides);
}

// What isinstance looks at when the true type does not match. In the plain call of an exported
// function, its sizes would be integers, and what is computed from them floats. A scalar is of the
// class that stands for its kind of number.
PyObject* ApparentClass(PyObject* self, void* /*closure*/) {
  const Array& array = Unwrap(self);
  const Tracer* tracer = Tracer::Current();
  const bool is_float = array.is_number() && array.dtype() == SW_FLOAT64 && tracer != nullptr &&
                        tracer->is_exporting();
  nb::handle type = Py_TYPE(self);
  if (array.is_size()) {
    type = array.dtype() == SW_BOOL ? &PyBool_Type : &PyLong_Type;
  } else if (is_float) {
    type = &PyFloat_Type;
  } else if (array.is_scalar() && array.dtype() != SW_BOOL && scalar_classes[0] != nullptr) {
    type = scalar_classes[IsIntegral(array.dtype()) ? 0 : 1 + int{IsComplex(array.dtype())}];
  }
  return type.inc_ref().ptr();
}

void SetScalarClasses(const nb::tuple& classes) {
  for (size_t i = 0; i < scalar_classes.size(); ++i) {
    scalar_classes[i] = nb::object(classes[i]).release().ptr();
  }
}

nb::object BaseOf(const Array& self) {
  if (Tracer::Current() != nullptr) {
    Raise(PyExc_RuntimeError, "a fused function cannot ask for an array's base; do that outside");
  }
  return self.base().is_valid() ? nb::borrow(self.base()) : nb::none();
}

nb::object ElementCount(const Array& self) {
  if (!self.has_unknown_extent()) return nb::int_(self.size());
  return nb::module_::import_("math").attr("prod")(ShapeOf(self));
}

nb::object Transpose(const Array& self, const int64_t* axes) {
  if (self.is_scalar()) return ObjectOf(self);
  if (const auto deferral = self.deferral(); deferral && Tracer::Current() == nullptr) {
    return deferral->MovedAlike(Transpose(Unwrap(deferral->origin()), axes));
  }
  Handle<sw_view> view;
  Check(sw_view_transpose(ViewOf(self), self.rank(), axes, view.out()));
  return WrapViewOf(self, std::move(view));
}

nb::object TransposeMatrices(const Array& self) {
  if (self.rank() < 2) Raise(PyExc_ValueError, "mT needs rank 2 or more, not %d", self.rank());
  std::vector<int64_t> axes(self.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[self.rank() - 2], axes[self.rank() - 1]);
  return Transpose(self, axes.data());
}

// The memory from the first element on, as another array. Without strides it is row-major.
nb::object Alias(const Array& self, nb::handle dtype, nb::handle shape, nb::handle strides,
                 bool read_only) {
  sw_view_info info{sizeof info};
  Check(sw_view_describe(self.view(), &info));
  if (info.buffer == nullptr) Raise(PyExc_RuntimeError, "a placeholder has no values to read");
  const std::vector<int64_t> extents = ToIntegers(shape);
  const std::vector<int64_t> steps = strides.is_none() ? extents : ToIntegers(strides);
  if (steps.size() != extents.size()) Raise(PyExc_ValueError, "each axis needs one stride");
  Handle<sw_view> view;
  Check(sw_view_create(info.buffer, ToDType(dtype), static_cast<int32_t>(extents.size()),
                       extents.data(), strides.is_none() ? nullptr : steps.data(), info.byte_offset,
                       read_only || self.is_read_only() ? SW_FLAG_READ_ONLY : 0, view.out()));
  return WrapViewOf(self, std::move(view));
}

void BecomeLike(Array& self, const Array& other) {
  const bool was_placeholder = self.is_placeholder();
  if (const auto deferral = other.deferral(); deferral && was_placeholder) {
    return self.Defer(deferral);
  }
  Handle<sw_view> view;
  sw_retain(*view.out() = other.view());
  self.Become(std::move(view));
  self.subscript().reset();
  if (was_placeholder) self.NoteViewOf(other);
}

nb::object ViewAs(nb::handle self, nb::handle dtype) {
  static const Op& op = FindOp("view.dtype");
  return CallOp(op, std::array{self.ptr(), dtype.ptr()});
}

static_assert(sizeof(PyObject) % alignof(Array) == 0);
constexpr size_t kObjectBytes = sizeof(PyObject) + sizeof(Array);

// The memory of dead objects, as Python keeps for its floats. Guarded by the GIL.
std::array<void*, 32> free_objects;
size_t free_count = 0;

void FreeObject(void* memory) {
  if (free_count == free_objects.size()) return PyObject_Free(memory);
  free_objects[free_count++] = memory;
}

template <typename... Arguments>
nb::object NewArray(Arguments&&... arguments) {
  auto* object = static_cast<PyObject*>(free_count > 0 ? free_objects[--free_count]
                                                       : PyObject_Malloc(kObjectBytes));
  if (object == nullptr) throw std::bad_alloc();
  try {
    new (object + 1) Array(std::forward<Arguments>(arguments)...);
  } catch (...) {
    FreeObject(object);
    throw;
  }
  return nb::steal(PyObject_Init(object, internal::array_type));
}

void Deallocate(PyObject* self) {
  Unwrap(self).~Array();
  FreeObject(self);
  Py_DECREF(internal::array_type);
}

}  // namespace

Array::Array(sw_device* device, sw_dtype dtype, const Element& value)
    : value_(value), on_host_(true), role_(Role::kScalar) {
  info_.device = device;
  info_.dtype = dtype;
}

sw_view* Array::MakeView() const {
  const Tracer::Pause pause;
  Handle<sw_view> view;
  if (deferral_) {
    view = deferral_->Resolve();
  } else {
    Check(sw_view_from_host(device(), dtype(), 0, nullptr, value_.data(), ItemSize(dtype()),
                            view.out()));
  }
  // A wait, or an allocation that runs deleters, may let another thread come first.
  if (view_.get() != nullptr) return view_.get();
  Check(sw_view_describe(view.get(), &info_));
  view_ = std::move(view);
  return view_.get();
}

Array::~Array() {
  if (is_placeholder()) Tracer::ForgetPlaceholder(*this);
}

void Array::Become(Handle<sw_view> view) {
  view_ = std::move(view);
  Check(sw_view_describe(view_.get(), &info_));
  uint64_t size = 1;  // Unsigned, since the extents before a zero may overflow.
  for (const int64_t extent : shape()) size *= extent;
  size_ = static_cast<int64_t>(size);
  if (is_placeholder() && std::ranges::count(shape(), SW_UNKNOWN_EXTENT) > 0) {
    size_ = SW_UNKNOWN_EXTENT;
  }
  on_host_ = HasHostMemory(info_.device);
}

void Array::Defer(std::shared_ptr<const Deferral> deferral) {
  const Array& origin = Unwrap(deferral->origin());
  deferral_ = std::move(deferral);
  view_ = Handle<sw_view>();
  info_ = origin.info_;
  info_.buffer = nullptr;
  size_ = origin.size_;
  on_host_ = origin.on_host_;
  NoteViewOf(origin);
}

void Array::NoteIfViewOf(nb::handle value) {
  const auto note = [&](nb::handle item) {
    const Array* source = MatchArray(item);
    if (source != nullptr && source != this && source->buffer() == buffer()) NoteViewOf(*source);
    return source != nullptr;
  };
  if (note(value) || (!PyList_CheckExact(value.ptr()) && !PyTuple_CheckExact(value.ptr()))) return;
  for (const nb::handle item : value) {
    if (!note(item)) return;
  }
}

std::array<int64_t, 4> Array::SignatureHeader() const {
  return {reinterpret_cast<intptr_t>(device()), dtype(), static_cast<int64_t>(role_), rank()};
}

nb::bytes Array::Signature() const {
  const auto header = SignatureHeader();
  std::vector<int64_t> words(header.begin(), header.end());
  std::ranges::copy(shape(), std::back_inserter(words));
  std::ranges::copy(strides(), std::back_inserter(words));
  return nb::bytes(words.data(), words.size() * sizeof(int64_t));
}

bool Array::HasSignature(nb::handle signature, bool compares_strides) const {
  const char* next = PyBytes_AsString(signature.ptr());
  const auto matches = [&](std::span<const int64_t> words) {
    for (const int64_t word : words) {
      if (std::memcmp(&word, std::exchange(next, next + sizeof word), sizeof word) != 0)
        return false;
    }
    return true;
  };
  return matches(SignatureHeader()) && matches(shape()) &&
         (!compares_strides || matches(strides()));
}

[[gnu::flatten]] nb::object WrapView(Handle<sw_view> view, Role role) {
  nb::object array = NewArray(std::move(view));
  Array& made = Unwrap(array);
  made.set_role(made.is_size() || made.is_number() ? Role::kPlacelessScalar : role);
  if (made.is_placeholder() && Tracer::Current() != nullptr) {
    Tracer::Current()->AddPlaceholder(array);
  }
  return array;
}

nb::object WrapViewOf(const Array& source, Handle<sw_view> view) {
  nb::object array = WrapView(std::move(view));
  Unwrap(array).NoteViewOf(source);
  return array;
}

nb::object WrapElement(sw_device* device, sw_dtype dtype, const Element& value) {
  return NewArray(device, dtype, value);
}

nb::object MoveToDevice(nb::handle array, sw_device* device) {
  const Array& source = Unwrap(array);
  if (source.device() == device) return nb::borrow(array);
  if (Tracer* tracer = Tracer::Current()) {
    if (source.is_placeless() && source.is_placeholder()) return Retyped(array, source.dtype());
    if (source.is_placeless() || !tracer->MayRunOn(source.device())) {
      return tracer->Move(array, device);
    }
  }
  Handle<sw_view> view;
  sw_view* original = source.view();
  Check(WithoutGil([&] { return sw_view_to_device(original, device, view.out()); }));
  return WrapView(std::move(view), source.is_scalar() ? Role::kScalar : Role::kArray);
}

ArrayClass BindArray(nb::module_& module) {
  std::vector<PyType_Slot> slots = ConstructorSlots();
  AddOperatorSlots(slots);
  AddIndexingSlots(slots);
  AddElementSlots(slots);
  AddBufferSlots(slots);
  static std::array members = {PyGetSetDef{.name = "__class__", .get = ApparentClass},
                               PyGetSetDef{}};
  slots.push_back({Py_tp_getset, members.data()});
  slots.push_back(Slot(Py_tp_dealloc, Deallocate));
  slots.push_back({Py_tp_doc, const_cast<char*>("A strided array on one device.")});
  slots.push_back({});

  PyType_Spec spec = {"stridewise.Array", kObjectBytes, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                      slots.data()};
  ArrayClass type(Own(PyType_FromSpec(&spec)));
  internal::array_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("Array") = type;
  type.def_prop_ro("shape", ShapeOf)
      .def_prop_ro("strides", StridesOf, "The step along each axis, in elements.")
      .def_prop_ro("dtype", [](const Array& self) { return WrapDType(self.dtype()); })
      .def_prop_ro("device", [](const Array& self) { return Device{self.device()}; })
      .def_prop_ro("base", BaseOf, "The array that it is a view of, or None.")
      .def_prop_ro("ndim", &Array::rank)
      .def_prop_ro("size", ElementCount)
      .def_prop_ro(
          "T", [](const Array& self) { return Transpose(self, nullptr); },
          "A view with the axes reversed.")
      .def_prop_ro("mT", TransposeMatrices, "A view with the last two axes swapped.")
      .def_prop_ro("_is_scalar", &Array::is_scalar)
      .def_prop_ro("_is_placeholder", &Array::is_placeholder)
      .def_prop_ro("_is_size", &Array::is_size)
      .def("_size_text", SizeText)
      .def_prop_ro("_role", [](const Array& self) { return static_cast<int>(self.role()); })
      .def("_signature", &Array::Signature)
      .def_prop_ro("_is_read_only", &Array::is_read_only)
      .def("_alias", Alias, nb::arg("dtype"), nb::arg("shape"), nb::arg("strides") = nb::none(),
           nb::arg("read_only") = false)
      .def("_become", BecomeLike)
      .def("_view_as", ViewAs)
      .def("_view_at", ViewAt)
      .def("_note_if_view_of", &Array::NoteIfViewOf)
      .def_prop_ro("_buffer_id",
                   [](const Array& self) { return reinterpret_cast<intptr_t>(self.buffer()); })
      .def_prop_ro("_recipe",
                   [](const Array& self) {
                     const Subscript* subscript = self.subscript().get();
                     const bool has_one = subscript != nullptr && subscript->recipe.is_valid();
                     return has_one ? subscript->recipe : nb::none();
                   })
      .def(
          "_to_device",
          [](nb::handle_t<Array> self, nb::handle device) {
            if (device.is_none())
              Raise(PyExc_TypeError, "to_device: device must be a Device or its name, not None");
            return MoveToDevice(self,
                                Converted("to_device", "device", [&] { return ToDevice(device); }));
          },
          nb::arg("device").none());
  BindElements(type);
  module.def("_set_scalar_classes", SetScalarClasses);
  return type;
}

}  // namespace sw::python
