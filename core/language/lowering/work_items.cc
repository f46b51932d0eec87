#include "core/language/lowering/work_items.h"

#include <numeric>

#include "absl/numeric/bits.h"
#include "core/compiler/codegen/dispatch_writer.h"

namespace sw::language {
namespace {

constexpr int64_t kGroupSize = 256;
// The interpreter takes a workgroup round a loop until its last lane is done.
constexpr int64_t kHostLanesWithoutLoops = 1024;
constexpr int64_t kWarp = 32;

Dims OrderAxes(const Dims& items, const std::array<int, 3>& votes, int64_t shortest_useful) {
  Dims order(items.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t axis) {
    return std::pair(std::min(items[axis], shortest_useful), votes[axis]);
  });
  return order;
}

// The default workgroup of a user kernel with barriers or local arrays. It is the same on every
// device that allows it, so that the kernel's results are too.
Dims CooperativeWorkgroup(size_t rank, int64_t limit) {
  Dims workgroup = rank == 1 ? Dims{256} : rank == 2 ? Dims{16, 16} : Dims{4, 8, 8};
  while (ElementCount(workgroup) > limit) *std::ranges::max_element(workgroup) /= 2;
  return workgroup;
}

// A workgroup of one is scalar code. Work-items with loops may each take long, so a few of them are
// spread over the threads. Each size is a kernel of its own, so there are few.
int64_t HostLanesFor(int64_t row, int64_t items, bool has_loops) {
  constexpr int64_t kVectorLanes = 16;
  constexpr int64_t kEnoughGroups = 32;
  if (row == 1 || (has_loops && items <= kVectorLanes)) return 1;
  return has_loops && items < kEnoughGroups * kGroupSize ? kVectorLanes : kHostLanesWithoutLoops;
}

Dims FreeWorkgroup(const Dims& items, const Dims& order, const DeviceTraits& device,
                   bool has_loops) {
  const int64_t wanted = device.is_host() && !has_loops ? kHostLanesWithoutLoops : kGroupSize;
  const auto limit = static_cast<int64_t>(absl::bit_floor<uint64_t>(device.workgroup_budget));
  int64_t size = std::min(wanted, limit);
  if (device.is_host())
    size = std::min(size, HostLanesFor(items[order[0]], ElementCount(items), has_loops));
  Dims workgroup(items.size(), 1);
  workgroup[order[0]] = size;
  // A GPU's idle work-items cost as much as its busy ones, so short rows share a workgroup. So do
  // any rows if there are loops, which tend to take equally long in neighbours.
  const bool prefers_block = has_loops || items[order[0]] < 4 * size;
  if (!device.is_host() && items.size() > 1 && size > kWarp && prefers_block &&
      items[order[1]] >= size / kWarp) {
    workgroup[order[0]] = kWarp;
    workgroup[order[1]] = size / kWarp;
  }
  return workgroup;
}

}  // namespace

Tiling ChooseTiling(const Grid& grid, const DeviceTraits& device, const Facts& facts,
                    const std::array<int, 3>& votes) {
  Tiling tiling{grid.items, grid.workgroup};
  tiling.multiplies_to_divide = !device.is_host() && device.int64;
  if (tiling.workgroup.empty() && facts.cooperates) {
    tiling.workgroup = CooperativeWorkgroup(grid.items.size(), device.max_workgroup_size);
  }
  tiling.order = OrderAxes(grid.items, votes, tiling.workgroup.empty() ? 16 : 1);
  if (tiling.workgroup.empty()) {
    tiling.workgroup = FreeWorkgroup(grid.items, tiling.order, device, facts.has_loops);
  }
  for (size_t axis = 0; axis < grid.items.size(); ++axis) {
    tiling.groups.push_back(CeilDivide(grid.items[axis], tiling.workgroup[axis]));
  }
  return tiling;
}

WorkItem::WorkItem(Context& context, const Tiling& tiling) : axes(tiling.items.size()) {
  DispatchWriter& writer = context.writer;
  ir::Value group = writer.GroupNumber();
  ir::Value lane = context.builder().LocalId(context.index_type);
  int64_t lanes_left = tiling.group_size();
  for (const int64_t number : tiling.order) {
    GridAxis& axis = axes[number];
    const int64_t size = tiling.workgroup[number];
    axis.global_size = IntParam(context, tiling.items[number]);
    axis.local_size = Literal(context, size);
    axis.num_groups = IntParam(context, tiling.groups[number]);

    lanes_left /= size;
    ir::Value local = size == 1 ? writer.Index(0) : lane;
    if (size > 1 && lanes_left > 1) {
      if (const auto bits = static_cast<uint64_t>(size); absl::has_single_bit(bits)) {
        local = lane & writer.Index(size - 1);
        lane = lane >> writer.Index(absl::countr_zero(bits));
      } else {
        local = TakeDigit(lane, writer.Index(size));
      }
    }
    ir::Value place = group;
    if (number != tiling.order.back()) {
      group = Quotient(writer, group, axis.num_groups.value, tiling.groups[number],
                       tiling.multiplies_to_divide);
      place = place - (group * axis.num_groups.value);
    }
    const ir::Value global = IndexAdd(IndexMul(place, writer.Index(size)), local);
    // The ids count as varying even in a workgroup of one, so that errors do not depend on its
    // size.
    axis.local_id = Int(local, {0, size - 1}, true);
    axis.global_id = Int(global, {0, tiling.items[number] - 1}, true);
    axis.group_id = Int(place, {0, tiling.groups[number] - 1});
    axis.local_id.follows_axis = axis.global_id.follows_axis = static_cast<int>(number);

    // Unless the kernel cooperates, the bounds test costs next to nothing. It then stays even for
    // whole workgroups, so that one kernel serves all sizes.
    const bool is_whole = tiling.items[number] % size == 0;
    if (size > 1 && !(is_whole && context.facts.cooperates)) {
      is_in_grid = Conjoin(is_in_grid, global < axis.global_size.value);
    }
  }
}

ir::Value WorkItem::Position() const {
  ir::Value position = axes[0].global_id.value.builder().Constant(DType::kInt64, 0);
  for (const GridAxis& axis : axes) {
    position = (position * ir::Convert(axis.global_size.value, DType::kInt64)) +
               ir::Convert(axis.global_id.value, DType::kInt64);
  }
  return position;
}

}  // namespace sw::language
