#include "core/native/workgroups.h"

#include <algorithm>

#include "core/device/device.h"

namespace sw::native {
namespace {

constexpr int64_t kUsualWorkgroup = 256;

Dims ToDims(const Axes& axes) { return {axes.begin(), axes.end()}; }

Dims WithThreeAxes(Dims sizes) {
  sizes.resize(Grid::kMostAxes, 1);
  return sizes;
}

int64_t MostItems(const Program& program, const Device& device) {
  const int64_t most = device.traits().max_workgroup_size;
  return program.max_workgroup_size == 0 ? most
                                         : std::min<int64_t>(most, program.max_workgroup_size);
}

void CheckWorkgroup(const Axes& size, const Program& program, const Device& device) {
  const auto& limits = device.traits().native.max_workgroup_size;
  int64_t room = MostItems(program, device);
  for (size_t axis = 0; axis < size.size(); ++axis) {
    room = size[axis] > limits[axis] ? 0 : room / size[axis];
  }
  if (room > 0) return;
  Fail(SW_UNSUPPORTED, "the workgroup ", ToString(ToDims(size)), " is too large: ", device.name(),
       " allows up to ", ToString(limits), ", with ", MostItems(program, device),
       " work-items in all");
}

uint32_t CountWorkgroups(int64_t items, int64_t size, size_t axis, const Device& device) {
  const int64_t count = CeilDivide(items, size);
  const int64_t limit = device.traits().native.max_workgroup_count[axis];
  if (count > limit) {
    Fail(SW_UNSUPPORTED, "the grid makes ", count, " workgroups along axis ", axis, ", but ",
         device.name(), " allows ", limit);
  }
  return static_cast<uint32_t>(count);
}

}  // namespace

Axes WantedWorkgroup(const Grid& grid) {
  Axes size{};
  if (!grid.workgroup.empty()) {
    std::ranges::transform(WithThreeAxes(grid.workgroup), size.begin(),
                           [](int64_t extent) { return static_cast<uint32_t>(extent); });
  }
  return size;
}

Axes CompleteWorkgroup(Axes size, const Grid& grid, const Program& program, const Device& device) {
  const Dims items = WithThreeAxes(grid.items);
  int64_t room = std::min(kUsualWorkgroup, MostItems(program, device));
  for (const uint32_t stated : size) room /= std::max(stated, 1U);
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] != 0) continue;
    const int64_t limit = device.traits().native.max_workgroup_size[axis];
    int64_t divisor = std::max<int64_t>(std::min(room, limit), 1);
    while (items[axis] % divisor != 0) --divisor;
    size[axis] = static_cast<uint32_t>(divisor);
    room /= divisor;
  }
  return size;
}

void CheckLimits(const Program& program, const Device& device) {
  if (program.workgroup != Axes{}) CheckWorkgroup(program.workgroup, program, device);
  const int64_t limit = device.traits().max_local_memory_bytes;
  if (std::cmp_greater(program.local_memory_bytes, limit)) {
    Fail(SW_UNSUPPORTED, "the kernel needs ", program.local_memory_bytes,
         " bytes of local memory, but ", device.name(), " has ", limit);
  }
}

NativeLaunch LaunchOnDevice(const Grid& grid, const Device& device, const Program& program) {
  const Dims items = WithThreeAxes(grid.items);
  Axes size = WantedWorkgroup(grid);
  if (program.workgroup != Axes{}) {
    if (size != Axes{} && size != program.workgroup) {
      Fail(SW_INVALID_ARGUMENT, "the code fixes the workgroup at ",
           ToString(ToDims(program.workgroup)), ", not ", ToString(grid.workgroup));
    }
    size = program.workgroup;
  }
  if (size == Axes{}) size = CompleteWorkgroup(size, grid, program, device);
  CheckWorkgroup(size, program, device);

  NativeLaunch launch{.workgroup_size = size};
  if (std::ranges::count(items, 0) > 0) return launch;
  Dims whole = items;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    launch.workgroup_count[axis] = CountWorkgroups(items[axis], size[axis], axis, device);
    whole[axis] = int64_t{launch.workgroup_count[axis]} * size[axis];
  }
  if (whole != items) {
    Fail(SW_INVALID_ARGUMENT, "the grid ", ToString(grid.items),
         " is not a whole number of workgroups of ", ToString(ToDims(size)), "; round it up to ",
         ToString(whole), " if the kernel ignores the work-items beyond");
  }
  return launch;
}

NativeLaunch LaunchOnHost(const Grid& grid, const Device& device,
                          std::vector<uint64_t>& constants) {
  const int64_t items = ElementCount(grid.items);
  const int64_t size = grid.workgroup.empty() ? 1 + (items / device.traits().max_workgroup_count)
                                              : ElementCount(grid.workgroup);
  constants.push_back(items);
  constants.push_back(size);
  return {{CountWorkgroups(items, size, 0, device), 1, 1}, {1, 1, 1}};
}

}  // namespace sw::native
