#include "python/bindings/replay.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "python/bindings/list.h"

namespace sw::python {

enum class Replay::Opcode : uint8_t {
  kItem,
  kAttribute,
  kDict,
  kCall,
  kIs,
  kEqual,
  kType,
  kKeys,
  kContents,
  kArray,
  kDistinct,
  kRun,
  kOutput,
  kMakeTuple,
  kMakeList,
  kMakeDict,
  kReturn,
};

namespace {

// In the order of the opcodes.
constexpr auto kOpcodeNames = std::to_array<std::string_view>(
    {"item", "attribute", "dict", "call", "is", "equal", "type", "keys", "contents", "array",
     "distinct", "run", "output", "make_tuple", "make_list", "make_dict", "return"});

bool HaveSameBits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

bool AreEqual(PyObject* a, PyObject* b) {
  if (a == b) return true;
  if (Py_TYPE(a) != Py_TYPE(b)) return false;
  if (PyFloat_CheckExact(a)) return HaveSameBits(PyFloat_AsDouble(a), PyFloat_AsDouble(b));
  if (PyComplex_CheckExact(a)) {
    return HaveSameBits(PyComplex_RealAsDouble(a), PyComplex_RealAsDouble(b)) &&
           HaveSameBits(PyComplex_ImagAsDouble(a), PyComplex_ImagAsDouble(b));
  }
  return nb::handle(a).equal(nb::handle(b));
}

bool HasKeys(PyObject* dict, PyObject* keys) {
  const Py_ssize_t count = PyTuple_Size(keys);
  if (PyDict_Size(dict) != count) return false;
  Py_ssize_t position = 0;
  PyObject* key = nullptr;
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (PyDict_Next(dict, &position, &key, nullptr) == 0) return false;
    if (!AreEqual(key, PyTuple_GetItem(keys, i))) return false;
  }
  return true;
}

}  // namespace

// The registers of one call. They own what they hold, since a step may run any Python code.
class Replay::Frame {
 public:
  Frame(const Replay& replay, nb::handle positional, nb::handle keywords) : replay_(replay) {
    if (replay.register_count_ > few_.size()) {
      many_.resize(replay.register_count_);
      registers_ = many_.data();
    }
    registers_[0] = positional.ptr();
    registers_[1] = keywords.ptr();
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    while (count_ > kArguments) Py_DECREF(registers_[--count_]);
  }

  bool GuardsHold() {
    try {
      return std::ranges::all_of(replay_.guards_, [&](const Step& step) { return Holds(step); });
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      return false;
    }
  }

  // False if the core has dropped the trace.
  bool Run(sw_list* outputs) const {
    const ScratchList inputs;
    for (const int32_t operand : replay_.inputs_) {
      const Array* array = MatchArray(Get(operand));
      Check(array != nullptr
                ? sw_list_set_object(inputs.get(), SW_APPEND, array->view())
                : sw_list_set_float64(inputs.get(), SW_APPEND, PyFloat_AsDouble(Get(operand))));
    }
    sw_function* function = replay_.recording_->function.get();
    sw_status* status = WithoutGil(
        [&] { return sw_function_call(function, nullptr, inputs.get(), nullptr, outputs); },
        !replay_.is_brief_);
    if (sw_status_code(status) == SW_NOT_FOUND && replay_.is_dropped()) {
      sw_status_release(status);
      return false;
    }
    Check(status);
    return true;
  }

  nb::object Finish(const sw_list* outputs) {
    for (const Step& step : std::span(replay_.effects_).first(replay_.effects_.size() - 1)) {
      Push(step.opcode == Opcode::kOutput ? Output(outputs, step) : Make(step));
    }
    return nb::borrow(Get(replay_.effects_.back().operands[0]));
  }

 private:
  using Operands = std::span<const int32_t>;
  static constexpr size_t kArguments = 2;  // These registers are the caller's.

  PyObject* Get(int32_t operand) const {
    return operand < 0 ? replay_.constants_[~operand] : registers_[operand];
  }
  void Push(nb::object value) { registers_[count_++] = value.release().ptr(); }
  PyObject* missing() const { return replay_.constants_[0]; }

  bool Holds(const Step& step) {
    const Operands operands = step.operands;
    PyObject* a = Get(operands[0]);
    PyObject* b = operands.size() > 1 ? Get(operands[1]) : nullptr;
    switch (step.opcode) {
      case Opcode::kIs: return a == b;
      case Opcode::kEqual: return AreEqual(a, b);
      case Opcode::kType: return nb::handle(a).type().is(b);
      case Opcode::kKeys: return HasKeys(a, b);
      case Opcode::kContents: return LoadContents(a, b);
      case Opcode::kArray: return IsArrayLike(a, b);
      case Opcode::kDistinct: return AreDistinct(operands);
      case Opcode::kItem: Push(Item(a, b)); return true;
      case Opcode::kAttribute: Push(Attribute(a, b)); return true;
      default: Push(Make(step)); return true;
    }
  }

  nb::object Item(PyObject* dict, PyObject* key) const {
    PyObject* value = PyDict_GetItemWithError(dict, key);
    if (value == nullptr && PyErr_Occurred() != nullptr) nb::raise_python_error();
    return nb::borrow(value != nullptr ? value : missing());
  }

  nb::object Attribute(PyObject* owner, PyObject* name) const {
    if (PyObject* value = PyObject_GenericGetAttr(owner, name)) return nb::steal(value);
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) nb::raise_python_error();  // as for Ctrl-C
    PyErr_Clear();
    return nb::borrow(missing());
  }

  bool IsArrayLike(PyObject* value, PyObject* signature) const {
    const Array* array = MatchArray(value);
    return array != nullptr && array->HasSignature(signature, replay_.guards_strides_);
  }

  // Patterns hold only built-in values, so no Python code runs and the container cannot change.
  bool LoadContents(PyObject* container, PyObject* pattern) {
    const Py_ssize_t count = PyTuple_Size(pattern);
    Py_ssize_t next = 0;
    const auto matches = [&](PyObject* item) {
      PyObject* expected = PyTuple_GetItem(pattern, next++);
      if (expected != missing()) return AreEqual(item, expected);
      Push(nb::borrow(item));
      return true;
    };
    if (PyDict_CheckExact(container)) {
      bool holds = 2 * PyDict_Size(container) == count;
      PyObject* key = nullptr;
      PyObject* value = nullptr;
      for (Py_ssize_t at = 0; holds && PyDict_Next(container, &at, &key, &value) != 0;) {
        holds = matches(key) && matches(value);
      }
      return holds;
    }
    const auto item_at = PyTuple_CheckExact(container) ? PyTuple_GetItem : PyList_GetItem;
    bool holds = Py_SIZE(container) == count;
    while (holds && next < count) holds = matches(item_at(container, next));
    return holds;
  }

  bool AreDistinct(Operands operands) const {
    constexpr size_t kFew = 8;
    if (operands.size() > kFew) return AreDistinctByHashing(operands);
    for (size_t i = 1; i < operands.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        if (Get(operands[i]) == Get(operands[j])) return false;
      }
    }
    return true;
  }

  // Fibonacci hashing with linear probing, in a table that is at most half full.
  bool AreDistinctByHashing(Operands operands) const {
    const auto bits = static_cast<int>(std::bit_width(operands.size())) + 1;
    std::vector<PyObject*> table(size_t{1} << bits);
    for (const int32_t operand : operands) {
      PyObject* object = Get(operand);
      size_t slot = (reinterpret_cast<uint64_t>(object) * 0x9E3779B97F4A7C15) >> (64 - bits);
      for (; table[slot] != nullptr; slot = (slot + 1) & (table.size() - 1)) {
        if (table[slot] == object) return false;
      }
      table[slot] = object;
    }
    return true;
  }

  nb::object Output(const sw_list* outputs, const Step& step) const {
    Handle<sw_view> view;
    Check(sw_list_get_object(outputs, step.operands[0], SW_KIND_VIEW, view.out()));
    return WrapView(std::move(view), static_cast<Role>(step.operands[1]));
  }

  nb::object Make(const Step& step) const {
    const Operands operands = step.operands;
    switch (step.opcode) {
      case Opcode::kCall: return Call(Get(operands[0]), operands.subspan(1));
      case Opcode::kDict: return Own(PyObject_GenericGetDict(Get(operands[0]), nullptr));
      case Opcode::kMakeTuple: return MakeSequence(operands, PyTuple_New, PyTuple_SetItem);
      case Opcode::kMakeList: return MakeSequence(operands, PyList_New, PyList_SetItem);
      default: return MakeDict(operands);
    }
  }

  nb::object Call(PyObject* function, Operands operands) const {
    std::array<PyObject*, 4> few{};
    if (operands.size() > few.size()) {
      const nb::object arguments = MakeSequence(operands, PyTuple_New, PyTuple_SetItem);
      return Own(PyObject_Call(function, arguments.ptr(), nullptr));
    }
    std::ranges::transform(operands, few.begin(), [&](int32_t operand) { return Get(operand); });
    return Own(PyObject_Vectorcall(function, few.data(), operands.size(), nullptr));
  }

  nb::object MakeSequence(Operands operands, PyObject* (*make)(Py_ssize_t),
                          int (*set)(PyObject*, Py_ssize_t, PyObject*)) const {
    nb::object sequence = Own(make(std::ssize(operands)));
    for (Py_ssize_t i = 0; i < std::ssize(operands); ++i) {
      set(sequence.ptr(), i, Py_NewRef(Get(operands[i])));
    }
    return sequence;
  }

  nb::object MakeDict(Operands operands) const {
    nb::dict dict;
    for (size_t i = 0; i < operands.size(); i += 2) {
      dict[nb::handle(Get(operands[i]))] = nb::handle(Get(operands[i + 1]));
    }
    return dict;
  }

  const Replay& replay_;
  std::array<PyObject*, 32> few_;
  std::vector<PyObject*> many_;
  PyObject** registers_ = few_.data();
  size_t count_ = kArguments;
};

Replay::Opcode Replay::ParseOpcode(nb::handle name) {
  const auto* found = std::ranges::find(kOpcodeNames, std::string_view(ToUtf8(name)));
  if (found == kOpcodeNames.end()) Raise(PyExc_ValueError, "%R is no opcode", name.ptr());
  return static_cast<Opcode>(found - kOpcodeNames.begin());
}

Replay::Replay(const Tracer& tracer, const nb::list& steps, nb::tuple constants,
               size_t register_count, int64_t fingerprint, int64_t size)
    : recording_(tracer.recording()),
      constant_owner_(std::move(constants)),
      register_count_(register_count),
      guards_strides_(tracer.reads_strides()),
      is_brief_(tracer.is_brief()),
      fingerprint_(fingerprint),
      size_(size) {
  for (const nb::handle constant : constant_owner_) constants_.push_back(constant.ptr());
  std::vector<Step>* part = &guards_;
  for (const nb::handle item : steps) {
    const auto fields = nb::cast<nb::tuple>(item);
    Step step{.opcode = ParseOpcode(fields[0])};
    for (size_t i = 1; i < fields.size(); ++i)
      step.operands.push_back(nb::cast<int32_t>(fields[i]));
    if (step.opcode == Opcode::kRun) {
      inputs_ = std::move(step.operands);
      part = &effects_;
    } else {
      part->push_back(std::move(step));
    }
  }
}

nb::object Replay::TryCall(nb::handle positional, nb::handle keywords) const {
  Frame frame(*this, positional, keywords);
  if (!frame.GuardsHold()) return {};
  const ScratchList outputs;
  if (!frame.Run(outputs.get())) return {};
  return BeforePendingInterrupt([&] { return frame.Finish(outputs.get()); });
}

// The constants may lead back to the fused function. Its list of replays breaks such a cycle.
int Replay::Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<Replay>(self)->constant_owner_.ptr());
  return 0;
}

void Replay::Bind(nb::module_& module) {
  const std::array slots = {Slot(Py_tp_traverse, Traverse), PyType_Slot{}};
  nb::class_<Replay>(module, "_Replay", nb::type_slots(slots.data()))
      .def(nb::init<const Tracer&, const nb::list&, nb::tuple, size_t, int64_t, int64_t>())
      .def_ro("size", &Replay::size_);
}

}  // namespace sw::python
