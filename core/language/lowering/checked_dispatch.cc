#include "core/language/lowering/checked_dispatch.h"

#include <cstring>

#include "core/base/findings.h"
#include "core/base/interrupt.h"
#include "core/base/platform.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/targets/host/program.h"
#include "core/compiler/targets/target.h"
#include "core/device/device.h"

namespace sw::language {
namespace {

struct CheckedKernel {
  std::string name;
  Files files;
  Tiling tiling;
  Shadow shadow;
  std::vector<int> storages;  // of the code's bindings, the planes among them
  // It is always interpreted, since its stamps count on the lanes running in lockstep.
  host::Program program;
  std::optional<size_t> spilled_constants;  // their binding
};

// The planes of one run. Pages that the kernel leaves alone cost nothing.
class Planes {
 public:
  Planes(const CheckedKernel& kernel, void* const* given)
      : state_(Shadow::kFirstCells + kernel.shadow.regions().size()) {
    const auto& planes = kernel.shadow.planes();
    std::map<int, uintptr_t> addresses;
    for (const int storage : kernel.storages) {
      const bool is_plane = std::ranges::count(planes, storage) > 0;
      bindings_.push_back(is_plane ? nullptr : *given++);
      addresses[storage] = reinterpret_cast<uintptr_t>(bindings_.back());
    }
    const uint64_t cells = PlaceRegions(kernel.shadow, addresses);
    for (size_t i = 0; i < bindings_.size(); ++i) {
      if (std::ranges::count(planes, kernel.storages[i]) == 0) continue;
      bindings_[i] = kernel.storages[i] == planes[Shadow::kState] ? state_.data() : Zeros(cells);
    }
  }

  void* const* bindings() const { return bindings_.data(); }
  uint64_t& operator[](Shadow::State entry) { return state_[entry]; }

 private:
  // Gives the number of cells. Regions that overlap in memory do so in their cells.
  uint64_t PlaceRegions(const Shadow& shadow, std::map<int, uintptr_t>& addresses) {
    std::multimap<uintptr_t, size_t> aliased;
    uint64_t cells = shadow.local_cells();
    for (size_t i = 0; i < shadow.regions().size(); ++i) {
      const Shadow::Region& region = shadow.regions()[i];
      if (region.is_aliased) {
        aliased.emplace(addresses[region.storage], i);
      } else {
        state_[Shadow::kFirstCells + i] = cells;
        cells += region.bytes / region.cell_bytes;
      }
    }
    uintptr_t end = 0;  // the address that follows the last cell so far
    for (const auto& [begin, i] : aliased) {
      const Shadow::Region& region = shadow.regions()[i];
      const uint64_t first = cells - (end > begin ? (end - begin) / region.cell_bytes : 0);
      state_[Shadow::kFirstCells + i] = first;
      cells = std::max(cells, first + (region.bytes / region.cell_bytes));
      end = std::max<uintptr_t>(end, begin + region.bytes);
    }
    return cells;
  }

  void* Zeros(uint64_t cells) {
    return owned_.emplace_back(SparseZeros((cells + 1) * sizeof(uint64_t))).get();
  }

  std::vector<uint64_t> state_;
  std::vector<std::shared_ptr<void>> owned_;
  std::vector<void*> bindings_;
};

// As WorkItem numbers them.
Dims GlobalId(const Tiling& tiling, int64_t group, int64_t lane) {
  Dims id = tiling.items;
  for (const int64_t axis : tiling.order) {
    const int64_t size = tiling.workgroup[axis];
    id[axis] = (group % tiling.groups[axis] * size) + (lane % size);
    group /= tiling.groups[axis];
    lane /= size;
  }
  return id;
}

// `first_ticks` has one for each workgroup.
std::string Describe(const CheckedKernel& kernel, std::span<const uint64_t> first_ticks,
                     uint64_t found, uint64_t rival) {
  const auto site_of = [&](uint64_t stamp) -> const Shadow::Site& {
    return kernel.shadow.sites()[stamp & Shadow::kFieldMask];
  };
  const auto deed = [&](uint64_t stamp) {
    constexpr std::array kVerbs = {" reads '", " writes '", " atomically updates '"};
    const auto next = std::ranges::upper_bound(first_ticks, stamp >> Shadow::kTickShift);
    const auto lane = static_cast<int64_t>((stamp >> Shadow::kLaneShift) & Shadow::kFieldMask);
    const Shadow::Site& site = site_of(stamp);
    return absl::StrCat("work-item ",
                        ToString(GlobalId(kernel.tiling, next - first_ticks.begin() - 1, lane)),
                        kVerbs[static_cast<size_t>(site.access)], site.array, "'");
  };
  const std::string place =
      absl::StrCat(kernel.name, ": ", kernel.files.Describe(site_of(found).at), ": ");
  if (rival == 0) {
    return absl::StrCat(place, deed(found), " where nothing has written it; write it first, or ",
                        "declare it with fill=0");
  }
  return absl::StrCat(place, "data race: ", deed(found), " where ", deed(rival), " (",
                      kernel.files.Describe(site_of(rival).at), "), and no barrier orders them");
}

sw_code RunGroups(const CheckedKernel& kernel, const sw_host_dispatch& given) {
  Planes planes(kernel, given.bindings);
  const auto groups = static_cast<uint32_t>(kernel.tiling.group_count());
  const void* constants =
      kernel.spilled_constants ? given.bindings[*kernel.spilled_constants] : given.constants;
  const sw_host_dispatch dispatch = {
      sizeof dispatch, {groups, 1, 1}, planes.bindings(), constants, StopTokenOf(given)};
  std::vector<uint64_t> first_ticks;
  for (uint32_t group = 0; group < groups; ++group) {
    planes[Shadow::kFirstTick] = ++planes[Shadow::kLastTick];
    first_ticks.push_back(planes[Shadow::kFirstTick]);
    if (const sw_code code = RunProgram(kernel.program, dispatch, group, 1).code) return code;
    if (IsStopped(dispatch.stop, StopSource::kLong)) return SW_INTERRUPTED;
  }
  if (planes[Shadow::kFound] != 0) {
    validation::Findings::Report(
        Describe(kernel, first_ticks, planes[Shadow::kFound], planes[Shadow::kRival]));
  }
  return SW_OK;
}

sw_code SW_CALL Run(void* context, const sw_host_dispatch* dispatch, uint64_t /*first*/,
                    uint64_t /*count*/) {
  try {
    return RunGroups(*static_cast<const CheckedKernel*>(context), *dispatch);
  } catch (const std::bad_alloc&) {
    return SW_OUT_OF_MEMORY;
  }
}

}  // namespace

// An explanation is planned outside any call that collects findings, and shows the plain kernel.
bool ChecksAccesses(const DeviceTraits& device) {
  return Validating() && validation::Findings::AreCollected() && device.is_host() &&
         device.synchronous;
}

Dispatch CheckedDispatch(Dispatch plain, Dispatch shadowed, const Shadow& shadow,
                         const Tiling& tiling, std::string name, Files files) {
  const auto kernel = std::make_shared<CheckedKernel>(
      CheckedKernel{std::move(name), std::move(files), tiling, shadow});
  for (const Dispatch::Binding& each : shadowed.bindings) kernel->storages.push_back(each.storage);
  kernel->program = host::MakeProgram(host::Flatten(shadowed.ir));
  std::erase_if(shadowed.bindings, [&](const Dispatch::Binding& binding) {
    return std::ranges::count(shadow.planes(), binding.storage) > 0;
  });
  // This outline has just enough for the plan to tell whether the constants must spill.
  shadowed.ir = {.constant_bytes = shadowed.ir.constant_bytes,
                 .bindings = std::vector<ir::Binding>(shadowed.bindings.size())};
  shadowed.load = [kernel, plain = std::move(plain.ir), outline = shadowed.ir](Device& device) {
    Compile(device, plain);  // For its refusals and its counters.
    auto binding_count = static_cast<uint32_t>(outline.bindings.size());
    if (SpillsConstants(device, outline)) kernel->spilled_constants = binding_count++;
    const uint32_t constant_bytes = kernel->spilled_constants ? 0 : outline.constant_bytes;
    return HostExecutable(device, Run, kernel, binding_count, constant_bytes);
  };
  shadowed.group_count = 1;
  return shadowed;
}

}  // namespace sw::language
