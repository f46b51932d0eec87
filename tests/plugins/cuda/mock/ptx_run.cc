#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>
#include <stdexcept>

#include "tests/plugins/cuda/mock/ptx.h"

namespace mock {
namespace {

using Threads = std::vector<uint32_t>;

constexpr uint32_t kWarp = 32;
constexpr uint64_t kPoison = 0xDEAD'BEEF'DEAD'BEEF;

template <typename T>
T Get(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <typename T>
uint64_t Put(T value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

uint64_t Extend(uint64_t bits, Type type) {
  const int spare = 64 - type.bits;
  return type.kind == 's' ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
}

double DecodeHalf(uint64_t bits, Type type) {
  if (type.kind == 'h') return Get<float>(bits << 16);
  const int exponent = static_cast<int>(bits >> 10) & 31;
  const auto fraction = static_cast<double>(bits & 1023);
  if (exponent == 31 && fraction != 0) return NAN;
  const double finite =
      std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  const double magnitude = exponent == 31 ? INFINITY : finite;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t EncodeFloat16(double value) {
  if (std::isnan(value)) return 0x7FFF;
  const double magnitude = std::min(std::abs(value), 65536.0);
  const int exponent = magnitude == 0 ? -14 : std::max(std::ilogb(magnitude), -14);
  const auto steps = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return (std::signbit(value) ? 0x8000 : 0) + (static_cast<uint64_t>(exponent + 14) << 10) + steps;
}

// A long double holds every value of every type.
long double Decode(uint64_t bits, Type type) {
  if (type.kind == 's') return static_cast<int64_t>(Extend(bits, type));
  if (type.kind == 'u') return Extend(bits, type);
  if (type.bits == 16) return DecodeHalf(bits & 0xFFFF, type);
  return type.bits == 32 ? Get<float>(bits) : Get<double>(bits);
}

uint64_t Encode(long double value, Type type) {
  if (type.kind == 'f' && type.bits == 16) return EncodeFloat16(static_cast<double>(value));
  if (type.kind == 'f') {
    return type.bits == 32 ? Put(static_cast<float>(value)) : Put(static_cast<double>(value));
  }
  if (std::isnan(value)) return 0;
  const long double end = std::ldexp(1.0L, type.kind == 's' ? type.bits - 1 : type.bits);
  value = std::clamp(value, type.kind == 's' ? -end : 0, end - 1);
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

template <typename T>
T Flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

class Block {
 public:
  Block(const Program& program, std::array<unsigned, 3> size,
        const std::vector<uint64_t>& parameters, const std::function<Range(uint64_t)>& find)
      : program_(program),
        count_(size[0] * size[1] * size[2]),
        registers_(program.registers.size() * count_, kPoison),
        parameters_(parameters),
        shared_(program.shared_bytes, 0xCD),
        local_(program.local_bytes * count_, 0xCD),
        find_(find) {
    for (const auto& [number, value] : program.fixed_values) {
      std::fill_n(&registers_[size_t{count_} * number], count_, value);
    }
    SetSpecial("%ntid.", [&](uint32_t /*thread*/) { return size; });
    SetSpecial("%tid.", [&](uint32_t thread) {
      return std::array{thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
    });
  }

  void Run(std::array<unsigned, 3> id) {
    SetSpecial("%ctaid.", [&](uint32_t /*thread*/) { return id; });
    waiting_[0].resize(count_);
    std::iota(waiting_[0].begin(), waiting_[0].end(), 0);
    Threads running;
    for (size_t next = 0; !running.empty() || !waiting_.empty(); ++next) {
      if (running.empty()) next = waiting_.begin()->first;
      if (!waiting_.empty() && waiting_.begin()->first == next) {
        const Threads& joining = waiting_.begin()->second;
        running.insert(running.end(), joining.begin(), joining.end());
        waiting_.erase(waiting_.begin());
      }
      Step(program_.instructions.at(next), running);
    }
  }

 private:
  template <typename Axes>
  void SetSpecial(const std::string& name, const Axes& axes) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto found = program_.registers.find(name + "xyz"[axis]);
      for (uint32_t t = 0; t < count_ && found != program_.registers.end(); ++t) {
        registers_[(size_t{count_} * found->second) + t] = axes(t)[axis];
      }
    }
  }

  void Step(const Instruction& instruction, Threads& running) {
    now_ = &instruction;
    auto end = running.end();
    if (instruction.guard >= 0) {
      const uint64_t* guard = &registers_[size_t{count_} * instruction.guard];
      end = std::partition(running.begin(), running.end(), [&](uint32_t t) {
        return ((guard[t] & 1) != 0) != instruction.is_guard_negated;
      });
    }
    active_ = {running.begin(), end};
    if (active_.empty()) return;
    if (instruction.opcode != Opcode::kBra && instruction.opcode != Opcode::kRet) return Execute();
    if (instruction.opcode == Opcode::kBra) {
      Threads& there = waiting_[instruction.offset];
      there.insert(there.end(), active_.begin(), active_.end());
    }
    running.erase(running.begin(), end);
  }

  uint64_t* Operand(size_t index) {
    return &registers_[size_t{count_} * now_->operands[std::min(index, now_->operands.size() - 1)]];
  }

  // Sets the first operand from the next three.
  template <typename T, typename Function>
  void Map(const Function& function) {
    uint64_t* result = Operand(0);
    const uint64_t* a = Operand(1);
    const uint64_t* b = Operand(2);
    const uint64_t* c = Operand(3);
    for (const uint32_t t : active_) result[t] = Put(function(Get<T>(a[t]), Get<T>(b[t]), c[t]));
  }

  void Execute() {
    using U = uint64_t;
    switch (now_->opcode) {
      case Opcode::kBar: return RequireAll();
      case Opcode::kMov: return Map<U>([](U a, U, U) { return a; });
      case Opcode::kAnd: return Map<U>([](U a, U b, U) { return a & b; });
      case Opcode::kOr: return Map<U>([](U a, U b, U) { return a | b; });
      case Opcode::kXor: return Map<U>([](U a, U b, U) { return a ^ b; });
      case Opcode::kNot: return Map<U>([](U a, U, U) { return ~a; });
      case Opcode::kSelp: return Map<U>([](U a, U b, U c) { return (c & 1) != 0 ? a : b; });
      case Opcode::kCvt: return Convert();
      case Opcode::kLd:
      case Opcode::kSt: return LoadOrStore();
      case Opcode::kAtom: return Atomic();
      case Opcode::kShfl: return Shuffle();
      case Opcode::kWmma: return Matrix();
      default: break;
    }
    const auto [kind, bits] = now_->types.at(0);
    if (kind == 'f') return bits == 32 ? OnFloats<float>() : OnFloats<double>();
    if (kind == 's') return bits == 32 ? OnIntegers<int32_t>() : OnIntegers<int64_t>();
    return bits == 32 ? OnIntegers<uint32_t>() : OnIntegers<uint64_t>();
  }

  template <typename T>
  void Compare() {
    using U = uint64_t;
    const std::string& how = now_->modifiers[1];
    if (how == "eq") return Map<T>([](T a, T b, U) { return a == b; });
    if (how == "ne") return Map<T>([](T a, T b, U) { return a < b || b < a; });
    if (how == "neu") return Map<T>([](T a, T b, U) { return a != b; });
    if (how == "lt") return Map<T>([](T a, T b, U) { return a < b; });
    if (how == "le") return Map<T>([](T a, T b, U) { return a <= b; });
    throw std::runtime_error("unknown comparison " + how);
  }

  template <typename T>
  void OnIntegers() {
    using U = uint64_t;
    constexpr uint32_t kBits = 8 * sizeof(T);
    const auto divisor = [](T b) {
      return b != 0 ? b : throw std::runtime_error("an integer is divided by zero");
    };
    switch (now_->opcode) {
      case Opcode::kAdd: return Map<U>([](U a, U b, U) { return a + b; });
      case Opcode::kSub: return Map<U>([](U a, U b, U) { return a - b; });
      case Opcode::kMul: return Map<U>([](U a, U b, U) { return a * b; });
      case Opcode::kMad:
        return Map<T>([](T a, T b, U c) { return (static_cast<U>(a) * static_cast<U>(b)) + c; });
      case Opcode::kDiv: return Map<T>([&](T a, T b, U) { return a / divisor(b); });
      case Opcode::kRem: return Map<T>([&](T a, T b, U) { return a % divisor(b); });
      case Opcode::kShl:
        return Map<U>(
            [](U a, U b, U) { return Get<uint32_t>(b) < kBits ? a << Get<uint32_t>(b) : 0; });
      case Opcode::kShr:
        return Map<T>([](T a, T b, U) {
          const auto count = static_cast<uint32_t>(b);
          return count < kBits ? a >> count : a >> (kBits - 1) >> 1;
        });
      case Opcode::kSetp: return Compare<T>();
      default: throw std::runtime_error(now_->modifiers[0] + " takes no integers");
    }
  }

  // The GPU gives one NaN for all float32 arithmetic, and its estimates flush subnormals.
  template <typename T>
  void OnFloats() {
    using U = uint64_t;
    const auto map = [&](const auto& function) {
      Map<T>([&](T a, T b, U c) {
        const T result = function(a, b, Get<T>(c));
        return sizeof(T) == 4 && std::isnan(result) ? Get<T>(0x7FFF'FFFF) : result;
      });
    };
    switch (now_->opcode) {
      case Opcode::kAdd: return map([](T a, T b, T) { return a + b; });
      case Opcode::kSub: return map([](T a, T b, T) { return a - b; });
      case Opcode::kMul: return map([](T a, T b, T) { return a * b; });
      case Opcode::kDiv: return map([](T a, T b, T) { return a / b; });
      case Opcode::kFma: return map([](T a, T b, T c) { return std::fma(a, b, c); });
      case Opcode::kNeg: return map([](T a, T, T) { return -a; });
      case Opcode::kAbs: return map([](T a, T, T) { return std::abs(a); });
      case Opcode::kEx2: return map([](T a, T, T) { return Flushed(std::exp2(a)); });
      case Opcode::kRcp: return map([](T a, T, T) { return Flushed(1 / Flushed(a)); });
      case Opcode::kSqrt:
        return map([ftz = now_->Has("ftz")](T a, T, T) { return std::sqrt(ftz ? Flushed(a) : a); });
      case Opcode::kSetp: return Compare<T>();
      default: throw std::runtime_error(now_->modifiers[0] + " takes no floats");
    }
  }

  void Convert() {
    using U = uint64_t;
    const Type to = now_->types.at(0);
    const Type from = now_->types.at(1);
    if (to.kind != 'f' && from.kind != 'f') {
      return Map<U>([&](U a, U, U) { return Extend(Extend(a, from), to); });
    }
    const bool floors = now_->Has("rmi");
    Map<U>([&](U a, U, U) {
      return Encode(floors ? std::floor(Decode(a, from)) : Decode(a, from), to);
    });
  }

  // Gives a function from a thread and an offset to its bytes in the instruction's address space.
  auto Locator(size_t operand, uint64_t size) {
    const bool is_global = now_->Has("global");
    const size_t thread_bytes = now_->Has("local") ? program_.local_bytes : 0;
    std::span<uint8_t> space = thread_bytes != 0 ? std::span(local_).first(thread_bytes) : shared_;
    if (now_->Has("param"))
      space = {reinterpret_cast<uint8_t*>(parameters_.data()), 8 * parameters_.size()};
    return [=, this, base = Operand(operand)](uint32_t t, uint64_t offset = 0) {
      uint64_t address = base[t] + now_->offset + offset;
      if (address % size != 0) throw std::runtime_error("an access is misaligned");
      if (!is_global) address = Get<uint32_t>(address);
      if (is_global && (address < known_.begin || address >= known_.end)) known_ = find_(address);
      if (address + size > (is_global ? known_.end : space.size())) {
        throw std::runtime_error("an access is out of bounds in " + now_->modifiers[1]);
      }
      return is_global ? reinterpret_cast<uint8_t*>(address)
                       : space.data() + (thread_bytes * t) + address;
    };
  }

  void LoadOrStore() {
    const Type type = now_->types.at(0);
    const size_t size = type.bits / 8;
    const size_t words = now_->operands.size() - 1;
    const bool loads = now_->opcode == Opcode::kLd;
    const auto locate = Locator(loads ? words : 0, words * size);
    for (size_t i = 0; i < words; ++i) {
      uint64_t* values = Operand(loads ? i : i + 1);
      for (const uint32_t t : active_) {
        uint8_t* bytes = locate(t) + (i * size);
        loads ? std::memcpy(&values[t], bytes, size) : std::memcpy(bytes, &values[t], size);
        if (loads) values[t] = Extend(values[t], type);
      }
    }
  }

  uint64_t Updated(uint64_t old, uint64_t b, uint64_t c) const {
    const Type type = now_->types[0];
    const std::string& how = now_->modifiers[2];
    if (how == "exch") return b;
    if (how == "cas") return old == Extend(b, type) ? c : old;
    if (how != "add") return (Decode(b, type) < Decode(old, type)) == (how == "min") ? b : old;
    if (type.kind != 'f') return old + b;
    return type.bits == 32 ? Put(Get<float>(old) + Get<float>(b))
                           : Put(Get<double>(old) + Get<double>(b));
  }

  void Atomic() {
    const size_t size = now_->types.at(0).bits / 8;
    const auto locate = Locator(1, size);
    for (const uint32_t t : active_) {
      uint64_t old = 0;
      std::memcpy(&old, locate(t), size);
      const uint64_t updated = Updated(old, Operand(2)[t], Operand(3)[t]);
      std::memcpy(locate(t), &updated, size);
      Operand(0)[t] = old;
    }
  }

  void RequireAll() const {
    if (active_.size() != count_)
      throw std::runtime_error("not all threads reach " + now_->modifiers[0]);
  }

  void Shuffle() {
    RequireAll();
    if (count_ % kWarp != 0) throw std::runtime_error("a shuffle names threads that do not exist");
    for (const uint32_t t : active_) Operand(0)[t] = Operand(1)[t ^ (Operand(2)[t] % kWarp)];
  }

  // A warp's fragment has element i in word i / 32 of thread i % 32, or for a factor in a half of
  // word i / 64. A factor keeps the order that it had in memory, and a sum is row-major.
  void Matrix() {
    if (active_.size() % kWarp != 0) throw std::runtime_error("a part of a warp reaches wmma");
    for (const uint32_t first : active_) {
      if (first % kWarp == 0) now_->Has("mma") ? MultiplyFragments(first) : MoveFragment(first);
    }
  }

  uint8_t* Element(size_t operand, uint32_t first, uint32_t i, uint32_t size) {
    const uint32_t word = i * size / 4;
    return reinterpret_cast<uint8_t*>(&Operand(operand + (word / kWarp))[first + (word % kWarp)]) +
           (i * size % 4);
  }

  void MoveFragment(uint32_t first) {
    const bool loads = now_->Has("load");
    const uint32_t size = now_->types.at(0).bits / 8;
    const size_t address = loads ? now_->operands.size() - 2 : 0;
    const uint64_t stride = Operand(now_->operands.size() - 1)[first] * size;
    Locator(address, 32)(first);
    if (stride % 16 != 0) throw std::runtime_error("a fragment's rows are misaligned");
    const auto locate = Locator(address, size);
    const bool transposes = size == 4 && now_->Has("col");
    for (uint32_t i = 0; i < 256; ++i) {
      uint8_t* memory = locate(first, (i / 16 * stride) + (i % 16 * size));
      uint8_t* held =
          Element(loads ? 0 : 1, first, transposes ? (i % 16 * 16) + (i / 16) : i, size);
      loads ? std::memcpy(held, memory, size) : std::memcpy(memory, held, size);
    }
  }

  void MultiplyFragments(uint32_t first) {
    const Type type = now_->Has("bf16") ? Type{'h', 16} : Type{'f', 16};
    const size_t words = (now_->operands.size() - 16) / 2;
    std::array<std::array<float, 256>, 2> factors{};
    for (size_t side = 0; side < 2; ++side) {
      const bool transposes = now_->modifiers.at(4 + side) == "col";
      for (uint32_t i = 0; i < 256; ++i) {
        uint16_t bits = 0;
        std::memcpy(&bits, Element(8 + (side * words), first, i, 2), 2);
        factors[side][transposes ? (i % 16 * 16) + (i / 16) : i] =
            static_cast<float>(DecodeHalf(bits, type));
      }
    }
    for (uint32_t i = 0; i < 256; ++i) {
      float sum = 0;
      std::memcpy(&sum, Element(8 + (2 * words), first, i, 4), 4);
      for (uint32_t k = 0; k < 16; ++k)
        sum += factors[0][(i / 16 * 16) + k] * factors[1][(k * 16) + (i % 16)];
      std::memcpy(Element(0, first, i, 4), &sum, 4);
    }
  }

  const Program& program_;
  const uint32_t count_;             // of the threads
  std::vector<uint64_t> registers_;  // each for all threads; the bits above its width are arbitrary
  std::vector<uint64_t> parameters_;
  std::vector<uint8_t> shared_;
  std::vector<uint8_t> local_;
  const std::function<Range(uint64_t)>& find_;
  Range known_;
  std::map<size_t, Threads> waiting_;  // by the instruction at which they go on
  const Instruction* now_ = nullptr;
  std::span<const uint32_t> active_;
};

}  // namespace

void Run(const Program& program, std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
         const std::vector<uint64_t>& parameters, const std::function<Range(uint64_t)>& find) {
  Block threads(program, block, parameters, find);
  for (unsigned z = 0; z < grid[2]; ++z) {
    for (unsigned y = 0; y < grid[1]; ++y) {
      for (unsigned x = 0; x < grid[0]; ++x) threads.Run({x, y, z});
    }
  }
}

}  // namespace mock
