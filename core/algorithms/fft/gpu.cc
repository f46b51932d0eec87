// A pass on a GPU, by Stockham's algorithm. A workgroup takes a few lines. In each stage its
// work-items read their butterflies' points into registers, and write the results to local memory
// in the order that the next stage wants. The first stage reads from the prologue instead, and the
// last writes to the epilogue, so each element crosses global memory once in each direction.

#include <algorithm>
#include <bit>

#include "core/algorithms/fft/pass.h"
#include "core/algorithms/fft/roots.h"
#include "core/algorithms/fft/symbolic.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/nest_writer.h"

namespace sw::fft {
namespace {

using ir::Value;
using symbolic::Point;

constexpr int64_t kBanks = 32;
constexpr int64_t kPointsOfItem = 8;  // or up to twice as many, for long lines

struct GenericPass {
  GenericNest generic;  // It has the axes and terms of the input's nest, and then the output's.
  std::array<Dims, 2> line_axes;
  std::array<Dims, 2> element_axes;
  struct Numbers {
    int64_t points;
    int64_t group_lines;
    int64_t input_terms;
    std::array<int64_t, 2> terms;  // the element of each side
    int64_t roots;                 // a storage
    Symbol lines;
    Symbol scale;
    std::array<Symbol, 2> elements;
  } numbers;
  Kind kind;
  DType part;
  std::array<bool, 2> lies_across;
};

void Describe(ClassKey& key, const GenericPass& pass) {
  const auto& [generic, line_axes, element_axes, numbers, kind, part, lies_across] = pass;
  Describe(key, generic);
  key.Add(line_axes[0].size(), line_axes[1].size(), element_axes[0].size());
  key.Add(numbers, kind, part, lies_across);
}

class PassEmitter {
 public:
  PassEmitter(const GenericPass& pass, std::span<const Storage> storages)
      : pass_(pass),
        points_(pass.numbers.points),
        transform_{pass.kind},
        writer_(pass.generic, storages),
        b_(writer_.builder()) {}

  Dispatch Emit() && {
    Dims radices = Radices(points_);
    if (radices.empty()) radices.push_back(1);
    const bool untangles_last = pass_.kind == Kind::kFromReal;
    if (radices.size() > 1 || untangles_last) {
      const auto size = CeilDivide(points_ * pass_.numbers.group_lines, kBanks) * kBanks;
      for (int& array : local_) array = b_.AddLocalArray(pass_.part, static_cast<uint32_t>(size));
    }
    int64_t done = 1;
    for (const int64_t radix : radices) {
      RunStage(static_cast<int>(radix), done, done * radix == points_ && !untangles_last);
      done *= radix;
    }
    if (untangles_last) UntangleResults();
    for (const auto& [point, values] : results_) writer_.StoreAll({&point, 1}, values);
    return std::move(writer_).Finish();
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
        const Value index = IndexAdd(task.index, Small(j * span));
        x.push_back(is_first ? FirstPoint(task, index) : LocalPoint(task, index));
      }
    }
    if (!is_first && !is_last) b_.Barrier();
    for (size_t i = 0; i < tasks.size(); ++i) {
      const Task& task = tasks[i];
      const Value whole = UnsignedQuotient(task.index, Small(done)) * Small(done);
      const Value frequency = task.index - whole;
      for (int j = 1; j < radix && !is_first; ++j) {
        const int64_t step = j * (span / done) * (transform_.is_real() ? 2 : 1);
        held[i][j] = Times(held[i][j], TableRoot(frequency * Small(step)));
      }
      const Value start = (whole * Small(radix)) + frequency;
      const std::vector<Point> results = Butterfly(std::move(held[i]));
      const auto put = [&] {
        for (int k = 0; k < radix; ++k) {
          const Value index = IndexAdd(start, Small(k * done));
          is_last ? PutResult(task, index, results[k]) : PutLocal(task, index, results[k]);
        }
      };
      task.exists.exists() && !is_last ? b_.If(task.exists, put) : put();
    }
    if (!is_last) b_.Barrier();
  }

  std::vector<Point> Butterfly(std::vector<Point> x) {
    const auto radix = static_cast<int>(x.size());
    std::vector<Point> results = x;
    const auto store = [&](int k, Point value) { results[k] = value; };
    const auto root = [&](int turn) {
      const auto [re, im] = Root(turn, -radix);
      return Point{b_.Number(pass_.part, re), b_.Number(pass_.part, im)};
    };
    radix % 2 == 0 ? EvenButterfly(radix, x.data(), store)
                   : OddButterfly(radix, x.data(), root, store);
    return results;
  }

  void UntangleResults() {
    for (const Task& task : TasksOfItem((points_ / 2) + 1, pass_.lies_across[1])) {
      const Value mirror = Small(points_) - task.index;
      const Value wrapped = Select(task.index == Small(0), task.index, mirror);
      const auto [low, high] = Untangle(Halved(LocalPoint(task, task.index)),
                                        Halved(LocalPoint(task, wrapped)), TableRoot(task.index));
      PutResult(task, task.index, low);
      const Value is_other = mirror != task.index;
      PutResult({task.line, {}, task.exists.exists() ? task.exists & is_other : is_other}, mirror,
                high);
    }
  }

  Point TableRoot(Value turn) {
    const GenericWriter::Array roots = {static_cast<int>(pass_.numbers.roots),
                                        ComplexOf(pass_.part)};
    return symbolic::PointOf(writer_.Load(roots, turn));
  }

  // The swizzle spreads strides of 8 and 64 points over the banks, and needs no padding.
  Value LocalPlace(const Task& task, Value index) {
    const Value place = is_interleaved() ? (index * Small(pass_.numbers.group_lines)) + task.line
                                         : (task.line * Small(points_)) + index;
    return points_ % 4 != 0 ? place : place ^ ((place >> Small(3)) & Small(kBanks - 1));
  }

  Point LocalPoint(const Task& task, Value index) {
    const Value place = LocalPlace(task, index);
    return {b_.LocalLoad(local_[0], place), b_.LocalLoad(local_[1], place)};
  }

  void PutLocal(const Task& task, Value index, Point value) {
    const Value place = LocalPlace(task, index);
    b_.LocalStore(local_[0], place, value.re);
    b_.LocalStore(local_[1], place, value.im);
  }

  NestWriter::Point PointOfSide(size_t side, const Task& task, Value index) {
    const DType type = pass_.generic.schedule.index_type;
    const Value line =
        IndexAdd(IndexMul(writer_.GroupNumber(), writer_.Index(pass_.numbers.group_lines)),
                 Convert(task.line, type));
    const Value element = Convert(index, type);
    NestWriter::Point point;
    point.indices.assign(pass_.generic.nest.extents.size(), writer_.Index(0));
    writer_.Unravel(line, pass_.line_axes[side], point);
    writer_.Unravel(element, pass_.element_axes[side], point);
    point.exists = (line < writer_.Size(pass_.numbers.lines)) &
                   (element < writer_.Size(pass_.numbers.elements[side]));
    if (side == 1 && task.exists.exists()) point.exists = point.exists & task.exists;
    return point;
  }

  Value InputElement(const Task& task, Value index) {
    const NestWriter::Point point = PointOfSide(0, task, index);
    NestWriter::Values values = writer_.NoValues(1);
    writer_.Evaluate({&point, 1}, 0, values, [&](int t) { return t < pass_.numbers.input_terms; });
    const Value element = values[0][pass_.numbers.terms[0]];
    return Select(point.exists, element, element.Like(0));
  }

  Point FirstPoint(const Task& task, Value index) {
    if (pass_.kind == Kind::kFromReal) {
      const Value even = InputElement(task, index + index);
      return {even, InputElement(task, index + index + Small(1))};
    }
    Point own = symbolic::PointOf(InputElement(task, index));
    if (pass_.kind != Kind::kToReal) return transform_.is_inverse() ? Conjugate(own) : own;
    Point mirror = symbolic::PointOf(InputElement(task, Small(points_) - index));
    for (Point* z : {&own, &mirror}) z->im = Select(index == Small(0), z->im.Like(0), -z->im);
    return Untangle(own, mirror, TableRoot(index))[0];
  }

  // The stores wait until all loads of the epilogue have been issued.
  void PutElement(const Task& task, Value index, Value element) {
    auto& [point, values] = results_.emplace_back(PointOfSide(1, task, index), writer_.NoValues(1));
    values[0][pass_.numbers.terms[1]] = element;
    writer_.Evaluate({&point, 1}, 0, values, [&](int t) { return t >= pass_.numbers.input_terms; });
  }

  void PutResult(const Task& task, Value index, Point value) {
    const Value scale = writer_.Number(pass_.numbers.scale, pass_.part);
    const Point z = {value.re * scale, value.im * (transform_.is_inverse() ? -scale : scale)};
    if (pass_.kind != Kind::kToReal) return PutElement(task, index, {z.re, z.im});
    PutElement(task, index + index, z.re);
    PutElement(task, index + index + Small(1), z.im);
  }

  const GenericPass& pass_;
  const int64_t points_;
  const Transform transform_;  // of which only the kind is known
  NestWriter writer_;
  ir::Builder& b_;
  std::array<int, 2> local_ = {};  // the arrays of real and of imaginary parts
  std::vector<std::pair<NestWriter::Point, NestWriter::Values>> results_;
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

// Strided lines come in runs of up to a line of the cache.
int64_t GroupLines(const Pass& pass, const DeviceTraits& device) {
  constexpr int64_t kRunBytes = 128;
  const bool is_strided = pass.lies_across[0] || pass.lies_across[1];
  const int64_t wanted = std::max(GroupSizeFor(device) * kPointsOfItem / pass.points(),
                                  is_strided ? kRunBytes / ItemSize(pass.dtype) : 1);
  const int64_t lines =
      std::max<int64_t>(std::min(wanted, GpuCapacity(device, pass.dtype) / pass.points()), 1);
  return is_strided ? static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(lines))) : lines;
}

}  // namespace

int64_t GpuCapacity(const DeviceTraits& device, DType dtype) {
  return std::min(device.max_local_memory_bytes / ItemSize(dtype) / kBanks * kBanks,
                  2 * kPointsOfItem * GroupSizeFor(device));
}

Dispatch PassOnGpu(const Pass& pass, LineNests nests, std::optional<int> roots,
                   const DeviceTraits& device, std::span<const Storage> storages) {
  const int64_t lines = pass.matrices * pass.lines;
  const int64_t group_lines = GroupLines(pass, device);
  GenericPass described{.numbers = {.points = pass.points(),
                                    .group_lines = group_lines,
                                    .input_terms = std::ssize(nests[0].nest.terms)},
                        .kind = pass.transform.kind,
                        .part = PartOf(pass.dtype),
                        .lies_across = pass.lies_across};
  const size_t rank = nests[0].nest.extents.size() + nests[1].nest.extents.size();
  for (const size_t side : {0, 1}) AppendSide(std::move(nests[side]), side, rank, described);
  LoopNest nest = std::move(described.generic.nest);
  Schedule schedule{.lane_axis = static_cast<size_t>(described.element_axes[0].back()),
                    .group_size = static_cast<uint32_t>(GroupSizeFor(device)),
                    .cross_axis = rank - 1,
                    .counts = nest.extents,
                    .teams = lines + group_lines,
                    .multiplies_to_divide = device.int64};
  schedule.index_type = IndexTypeOf(nest, schedule, storages);

  KernelArguments arguments(storages);
  described.generic = Generalize(std::move(nest), std::move(schedule), arguments);
  described.numbers.roots = roots ? arguments.Bind(*roots) : -1;
  described.numbers.lines = arguments.Add(lines);
  described.numbers.scale = arguments.Add(pass.transform.scale);
  described.numbers.elements = {arguments.Add(pass.elements[0]), arguments.Add(pass.elements[1])};
  Dispatch dispatch = GenericDispatch(device, described, EmitPass, arguments);
  dispatch.group_count = CeilDivide(lines, group_lines);
  dispatch.cost = pass.cost();
  return dispatch;
}

}  // namespace sw::fft
