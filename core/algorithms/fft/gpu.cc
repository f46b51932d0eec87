// A pass on a GPU, by Stockham's algorithm. A workgroup takes a few lines. In each stage its
// work-items read their butterflies' points into registers, and write the results to local memory
// in the order that the next stage wants. The first stage reads from the prologue instead, and the
// last writes to the epilogue, so each element crosses global memory once in each direction.

#include <algorithm>
#include <bit>
#include <bitset>

#include "core/algorithms/fft/complex_vectors.h"
#include "core/algorithms/fft/pass.h"
#include "core/algorithms/fft/roots.h"
#include "core/algorithms/fft/symbolic.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/nest_writer.h"
#include "core/compiler/ir/vectors.h"
#include "core/compiler/schedule/vectors.h"

namespace sw::fft {
namespace {

using ir::Value;
using symbolic::Point;

constexpr int64_t kWarp = 32;
constexpr int64_t kPointsOfItem = 16;
constexpr int64_t kLargestStage = 20;  // It is no less than LargestRadix.

// The radices of the fewest stages, and among those the most even ones. The largest comes first.
Dims StageRadices(int64_t points, int64_t largest = kLargestStage) {
  if (points <= largest) return {points};
  Dims best;
  for (int64_t radix = 2; radix <= largest; ++radix) {
    Dims radices = points % radix == 0 ? StageRadices(points / radix, radix) : Dims();
    if (radices.empty() || (!best.empty() && radices.size() + 1 >= best.size())) continue;
    radices.insert(radices.begin(), radix);
    best = std::move(radices);
  }
  return best;
}

struct GenericPass {
  GenericNest generic;  // It has the axes and terms of the input's nest, and then the output's.
  std::array<Dims, 2> line_axes;
  std::array<Dims, 2> element_axes;
  struct Numbers {
    int64_t points;
    int64_t group_lines;
    int64_t input_terms;
    std::array<int64_t, 2> terms;  // the element of each side
    int64_t padded_run;            // a gap follows each so many points in local memory, unless 0
    uint64_t complex_vectors;      // a bit for each storage that suits them
    Symbol lines;
    Symbol scale;
    std::array<Symbol, 2> elements;
  } numbers;
  Kind kind;
  DType part;
  std::array<bool, 2> lies_across;
  std::array<bool, 2> is_whole;  // whether a side's lines are as long as the transform's
  bool moves_pairs;              // whether the real side takes two samples as a vector
};

void Describe(ClassKey& key, const GenericPass& pass) {
  const auto& [generic, line_axes, element_axes, numbers, kind, part, lies_across, is_whole,
               moves_pairs] = pass;
  Describe(key, generic);
  key.Add(line_axes[0].size(), line_axes[1].size(), element_axes[0].size());
  key.Add(numbers, kind, part, lies_across, is_whole, moves_pairs);
}

int64_t Padded(int64_t points, int64_t run) { return run > 0 ? points + (points / run) : points; }

class PassEmitter {
 public:
  PassEmitter(const GenericPass& pass, std::span<const Storage> storages)
      : pass_(pass),
        points_(pass.numbers.points),
        transform_{pass.kind},
        writer_(pass.generic, storages),
        b_(writer_.builder()) {}

  Dispatch Emit() && {
    const Dims radices = StageRadices(points_);
    const bool untangles_last = pass_.kind == Kind::kFromReal;
    if (radices.size() > 1 || untangles_last) {
      const auto size = static_cast<uint32_t>(Padded(points_, pass_.numbers.padded_run) *
                                              pass_.numbers.group_lines);
      local_[0] = b_.AddLocalArray(is_packed() ? ir::kWords2 : pass_.part, size);
      if (!is_packed()) local_[1] = b_.AddLocalArray(pass_.part, size);
    }
    int64_t done = 1;
    for (const int64_t radix : radices) {
      RunStage(static_cast<int>(radix), done, done * radix == points_ && !untangles_last);
      done *= radix;
    }
    if (untangles_last) UntangleResults();
    for (const auto& [points, values] : results_) writer_.StoreAll(points, values);
    Dispatch dispatch = std::move(writer_).Finish();
    std::vector<bool> suits;
    suits.reserve(dispatch.bindings.size());
    for (const auto& [storage, access] : dispatch.bindings) {
      suits.push_back(storage < 64 && ((pass_.numbers.complex_vectors >> storage) & 1) != 0);
    }
    dispatch.ir = WithComplexVectors(dispatch.ir, suits);
    return dispatch;
  }

 private:
  // One of the things that a stage does for each line. Spare work-items repeat the last one.
  struct Task {
    Value line;  // within the workgroup
    Value index;
    Value exists;
  };

  Value Small(int64_t number) { return b_.Constant(DType::kInt32, number); }
  bool is_interleaved() const { return pass_.lies_across[0] || pass_.lies_across[1]; }
  // Whether local memory has whole points, rather than an array for each part.
  bool is_packed() const { return pass_.part == DType::kFloat32; }

  // Neighbouring work-items take neighbouring lines if `goes_across`, so that accesses coalesce.
  std::vector<Task> TasksOfItem(int64_t count, bool goes_across) {
    const int64_t lines = pass_.numbers.group_lines;
    const int64_t items = pass_.generic.schedule.group_size;
    std::vector<Task> tasks;
    for (int64_t first = 0; first < count * lines; first += items) {
      Value number = IndexAdd(b_.LocalId(DType::kInt32), Small(first));
      Value exists;
      if (first + items > count * lines) {
        exists = number < Small(count * lines);
        number = Min(number, Small((count * lines) - 1));
      }
      const Value divisor = Small(goes_across ? lines : count);
      const Value outer = UnsignedQuotient(number, divisor);
      const Value inner = number - (outer * divisor);
      tasks.push_back(goes_across ? Task{inner, outer, exists} : Task{outer, inner, exists});
    }
    return tasks;
  }

  // `done` is the length of the transforms that the earlier stages have completed.
  void RunStage(int radix, int64_t done, bool is_last) {
    const bool is_first = done == 1;
    const int64_t span = points_ / radix;
    const std::vector<Task> tasks = TasksOfItem(
        span, is_first || is_last ? pass_.lies_across[is_first ? 0 : 1] : is_interleaved());
    std::vector<std::vector<Point>> held;
    for (const Task& task : tasks) {
      std::vector<Point>& x = held.emplace_back();
      for (int j = 0; j < radix; ++j) {
        x.push_back(is_first ? FirstPoint(task, IndexAdd(task.index, Small(j * span)))
                             : LocalPoint(LocalPlace(task, task.index, j * span)));
      }
    }
    if (!is_first && !is_last) b_.Barrier();
    for (size_t i = 0; i < tasks.size(); ++i) {
      const Task& task = tasks[i];
      const Value whole =
          done == span ? Small(0) : UnsignedQuotient(task.index, Small(done)) * Small(done);
      const Value frequency = task.index - whole;
      if (!is_first) symbolic::Twiddle(held[i], frequency, done * radix);
      const Value start = (whole * Small(radix)) + frequency;
      const std::vector<Point> results = symbolic::Butterfly(std::move(held[i]));
      const auto put = [&] {
        for (int k = 0; k < radix; ++k) {
          is_last ? PutResult(task, IndexAdd(start, Small(k * done)), results[k])
                  : PutLocal(LocalPlace(task, start, k * done), results[k]);
        }
      };
      task.exists.exists() && !is_last ? b_.If(task.exists, put) : put();
    }
    if (!is_last) b_.Barrier();
  }

  void UntangleResults() {
    for (const Task& task : TasksOfItem((points_ / 2) + 1, pass_.lies_across[1])) {
      const Value mirror = Small(points_) - task.index;
      const Value wrapped = Select(task.index == Small(0), task.index, mirror);
      const auto [low, high] =
          Untangle(Halved(LocalPoint(LocalPlace(task, task.index))),
                   Halved(LocalPoint(LocalPlace(task, wrapped))), RootOfSignal(task.index));
      PutResult(task, task.index, low);
      const Value is_other = mirror != task.index;
      PutResult({task.line, {}, task.exists.exists() ? task.exists & is_other : is_other}, mirror,
                high);
    }
  }

  Point RootOfSignal(Value turn) {
    return symbolic::PointOf(RootOfTurn(turn, -2 * points_, ComplexOf(pass_.part)));
  }

  // The place of point `index + further`. In all stages their sum passes as many gaps as they do
  // apart, so the points of a butterfly lie at constant distances.
  Value LocalPlace(const Task& task, Value index, int64_t further = 0) {
    const int64_t run = pass_.numbers.padded_run;
    const Value padded = run > 0 ? IndexAdd(index, UnsignedQuotient(index, Small(run))) : index;
    const int64_t step = is_interleaved() ? pass_.numbers.group_lines : 1;
    const Value line = IndexMul(task.line, Small(is_interleaved() ? 1 : Padded(points_, run)));
    return IndexAdd(IndexAdd(line, IndexMul(padded, Small(step))),
                    Small(Padded(further, run) * step));
  }

  Point LocalPoint(Value place) {
    const Value first = b_.LocalLoad(local_[0], place);
    if (!is_packed()) return {first, b_.LocalLoad(local_[1], place)};
    const std::vector<Value> parts = ir::Unpack({&first, 1}, pass_.part);
    return {parts[0], parts[1]};
  }

  void PutLocal(Value place, Point value) {
    if (is_packed())
      return b_.LocalStore(local_[0], place, ir::Pack(std::array{value.re, value.im})[0]);
    b_.LocalStore(local_[0], place, value.re);
    b_.LocalStore(local_[1], place, value.im);
  }

  // Spare work-items read the last line again, so that loads need no conditions.
  NestWriter::Point PointOfSide(size_t side, const Task& task, Value index) {
    const DType type = pass_.generic.schedule.index_type;
    const Value line =
        IndexAdd(IndexMul(writer_.GroupNumber(), writer_.Index(pass_.numbers.group_lines)),
                 Convert(task.line, type));
    const Value element = Convert(index, type);
    NestWriter::Point point;
    point.indices.assign(pass_.generic.nest.extents.size(), writer_.Index(0));
    const Value lines = writer_.Size(pass_.numbers.lines);
    writer_.Unravel(Min(line, lines - writer_.Index(1)), pass_.line_axes[side], point);
    writer_.Unravel(element, pass_.element_axes[side], point);
    const auto require = [&](Value condition) {
      point.exists = point.exists.exists() ? point.exists & condition : condition;
    };
    if (side == 1) require(line < lines);
    if (side == 1 && task.exists.exists()) require(task.exists);
    if (!pass_.is_whole[side]) require(element < writer_.Size(pass_.numbers.elements[side]));
    return point;
  }

  // Several points must be neighbours in the input, since they share what is the same along a line.
  void Evaluate(size_t side, std::span<const NestWriter::Point> points,
                NestWriter::Values& values) {
    writer_.Evaluate(points, pass_.element_axes[side].back(), values,
                     [&](int t) { return (t < pass_.numbers.input_terms) == (side == 0); });
  }

  Value InputElement(const Task& task, Value index) {
    const NestWriter::Point point = PointOfSide(0, task, index);
    NestWriter::Values values = writer_.NoValues(1);
    Evaluate(0, {&point, 1}, values);
    const Value element = values[0][pass_.numbers.terms[0]];
    return point.exists.exists() ? Select(point.exists, element, element.Like(0)) : element;
  }

  Point TwoSamples(const Task& task, Value even) {
    const Value odd = IndexAdd(even, Small(1));
    if (!pass_.moves_pairs) return {InputElement(task, even), InputElement(task, odd)};
    NestWriter::Values values = writer_.NoValues(2);
    Evaluate(0, std::array{PointOfSide(0, task, even), PointOfSide(0, task, odd)}, values);
    return {values[0][pass_.numbers.terms[0]], values[1][pass_.numbers.terms[0]]};
  }

  Point FirstPoint(const Task& task, Value index) {
    if (pass_.kind == Kind::kFromReal) return TwoSamples(task, IndexMul(index, Small(2)));
    Point own = symbolic::PointOf(InputElement(task, index));
    if (pass_.kind != Kind::kToReal) return transform_.is_inverse() ? Conjugate(own) : own;
    Point mirror = symbolic::PointOf(InputElement(task, Small(points_) - index));
    for (Point* z : {&own, &mirror}) z->im = Select(index == Small(0), z->im.Like(0), -z->im);
    return Untangle(own, mirror, RootOfSignal(index))[0];
  }

  // The stores wait until all loads of the epilogue have been issued.
  void PutElements(const Task& task, Value first, std::initializer_list<Value> elements) {
    auto& [points, all_values] = results_.emplace_back();
    for (const Value element : elements) {
      points.push_back(PointOfSide(1, task, IndexAdd(first, Small(std::ssize(points)))));
      NestWriter::Values values = writer_.NoValues(1);
      values[0][pass_.numbers.terms[1]] = element;
      Evaluate(1, {&points.back(), 1}, values);
      all_values.push_back(std::move(values[0]));
    }
  }

  void PutResult(const Task& task, Value index, Point value) {
    const Value scale = writer_.Number(pass_.numbers.scale, pass_.part);
    const Point z = {value.re * scale, value.im * (transform_.is_inverse() ? -scale : scale)};
    if (pass_.kind != Kind::kToReal) return PutElements(task, index, {Value(z.re, z.im)});
    const Value even = IndexMul(index, Small(2));
    if (pass_.moves_pairs) return PutElements(task, even, {z.re, z.im});
    PutElements(task, even, {z.re});
    PutElements(task, IndexAdd(even, Small(1)), {z.im});
  }

  const GenericPass& pass_;
  const int64_t points_;
  const Transform transform_;  // of which only the kind is known
  NestWriter writer_;
  ir::Builder& b_;
  std::array<int, 2> local_ = {};
  std::vector<std::pair<std::vector<NestWriter::Point>, NestWriter::Values>> results_;
};

Dispatch EmitPass(const GenericPass& pass, std::span<const Storage> storages) {
  return PassEmitter(pass, storages).Emit();
}

// Appends a side's axes, terms and stores to the nest of both, which will have `rank` axes.
void AppendSide(MatrixNest matrices, size_t side, size_t rank, GenericPass& pass) {
  LoopNest& both = pass.generic.nest;
  const size_t first_axis = both.extents.size();
  for (size_t axis = 0; axis < matrices.nest.extents.size(); ++axis) {
    const bool is_of_element = std::cmp_greater_equal(axis, matrices.axes[1][0]);
    const int64_t extent = matrices.nest.extents[axis];
    // An outermost axis of extent 1 would only cost a division.
    if (axis > 0 || extent > 1) {
      (is_of_element ? pass.element_axes : pass.line_axes)[side].push_back(
          std::ssize(both.extents));
    }
    both.extents.push_back(extent);
  }
  for (Access* access : matrices.nest.Accesses()) {
    access->strides.insert(access->strides.begin(), first_axis, 0);
    access->strides.resize(rank);
  }
  std::vector<int> numbers;
  for (Term& term : matrices.nest.terms) {
    Renumber(term, numbers);
    numbers.push_back(both.Add(std::move(term)));
  }
  for (Store& store : matrices.nest.stores) Renumber(both.stores.emplace_back(store), numbers);
  pass.numbers.terms[side] = numbers[matrices.term];
}

// Strided lines come in runs of up to two sectors of memory.
int64_t GroupLines(const Pass& pass, const DeviceTraits& device) {
  constexpr int64_t kRunBytes = 64;
  constexpr int64_t kPointsOfGroup = 1024;
  const bool is_strided = pass.lies_across[0] || pass.lies_across[1];
  const int64_t wanted =
      std::max(kPointsOfGroup / pass.points(), is_strided ? kRunBytes / ItemSize(pass.dtype) : 1);
  const int64_t lines =
      std::max<int64_t>(std::min(wanted, GpuCapacity(device, pass.dtype) / pass.points()), 1);
  return is_strided ? static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(lines))) : lines;
}

// The first stage writes at a stride of its radix, which a gap makes odd, so that it takes every
// bank.
int64_t PaddedRun(const Pass& pass, int64_t lines, const DeviceTraits& device) {
  const int64_t radix = StageRadices(pass.points())[0];
  const int64_t bytes = Padded(pass.points(), radix) * lines * ItemSize(pass.dtype);
  return radix % 2 == 0 && bytes <= device.max_local_memory_bytes ? radix : 0;
}

// Each has one butterfly of the largest radix, if they are not too many.
uint32_t ItemsFor(const Pass& pass, int64_t lines, const DeviceTraits& device) {
  const int64_t butterflies = lines * pass.points() / StageRadices(pass.points())[0];
  const int64_t most =
      std::min<int64_t>(device.workgroup_budget, 2 * int64_t{GroupSizeFor(device)});
  const int64_t items = CeilDivide(butterflies, CeilDivide(butterflies, most));
  return static_cast<uint32_t>(std::min(CeilDivide(items, kWarp) * kWarp, most));
}

// Marks the accesses of a real side to move two samples at once, if all of them can.
bool TryPairs(GenericPass& pass, std::span<const Storage> storages) {
  const size_t side = pass.kind == Kind::kToReal ? 1 : 0;
  const Dims& axes = pass.element_axes[side];
  if (!Transform{pass.kind}.is_real() || !pass.is_whole[side] || axes.size() > 1) return false;
  LoopNest& nest = pass.generic.nest;
  if (side == 1) return TryVectorStores(nest, axes[0], 2, storages);
  std::vector<bool> is_of_input(pass.numbers.input_terms, true);
  is_of_input.resize(nest.terms.size());
  return TryVectorLoads(nest, is_of_input, axes[0], 2, storages);
}

// For a nest whose storages are numbered as the arguments have them.
uint64_t FindComplexVectors(LoopNest& nest, const KernelArguments& arguments) {
  std::bitset<64> suits;
  for (size_t i = 0; i < std::min(arguments.storages().size(), suits.size()); ++i) {
    suits[i] = arguments.graph_storages()[arguments.storages()[i]].is_vector_aligned;
  }
  for (const Access* access : nest.Accesses()) {
    const auto storage = static_cast<size_t>(access->storage);
    if (storage < suits.size() && access->dtype != DType::kComplex64) suits[storage] = false;
  }
  return suits.to_ullong();
}

}  // namespace

int64_t GpuCapacity(const DeviceTraits& device, DType dtype) {
  return std::min(device.max_local_memory_bytes / ItemSize(dtype),
                  kPointsOfItem * GroupSizeFor(device));
}

Dispatch PassOnGpu(const Pass& pass, LineNests nests, const DeviceTraits& device,
                   std::span<const Storage> storages) {
  const int64_t lines = pass.matrices * pass.lines;
  const int64_t group_lines = GroupLines(pass, device);
  GenericPass described{.numbers = {.points = pass.points(),
                                    .group_lines = group_lines,
                                    .input_terms = std::ssize(nests[0].nest.terms),
                                    .padded_run = PaddedRun(pass, group_lines, device)},
                        .kind = pass.transform.kind,
                        .part = PartOf(pass.dtype),
                        .lies_across = pass.lies_across,
                        .is_whole = {pass.elements[0] == pass.transform.taken(),
                                     pass.elements[1] == pass.transform.given()}};
  const size_t rank = nests[0].nest.extents.size() + nests[1].nest.extents.size();
  for (const size_t side : {0, 1}) AppendSide(std::move(nests[side]), side, rank, described);
  described.moves_pairs = TryPairs(described, storages);
  LoopNest nest = std::move(described.generic.nest);
  Schedule schedule{.lane_axis = static_cast<size_t>(described.element_axes[0].back()),
                    .group_size = ItemsFor(pass, group_lines, device),
                    .cross_axis = rank - 1,
                    .counts = nest.extents,
                    .teams = lines + group_lines,
                    .multiplies_to_divide = device.int64};
  schedule.index_type = IndexTypeOf(nest, schedule, storages);

  KernelArguments arguments(storages);
  described.generic = Generalize(std::move(nest), std::move(schedule), arguments);
  described.numbers.complex_vectors = FindComplexVectors(described.generic.nest, arguments);
  described.numbers.lines = arguments.Add(lines);
  described.numbers.scale = arguments.Add(pass.transform.scale);
  described.numbers.elements = {arguments.Add(pass.elements[0]), arguments.Add(pass.elements[1])};
  Dispatch dispatch = GenericDispatch(device, described, EmitPass, arguments);
  dispatch.group_count = CeilDivide(lines, group_lines);
  dispatch.cost = pass.cost();
  return dispatch;
}

}  // namespace sw::fft
