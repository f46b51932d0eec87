// Turns the name that an application gives into a device:
//
//   vulkan, vulkan:1    a driver's first or second device
//   gpu, gpu:1          the best or the second best real GPU
//   cpu                 local-task
//   auto                the best real GPU, or else the CPU
//   cuda,vulkan,cpu     the first of these that starts
//
// A name keeps its meaning once it has been given one, so that arrays made with it can meet.
#pragma once

#include <string_view>
#include <vector>

namespace sw {

class Device;

Device& FindDevice(std::string_view name);
// All those of a driver, or of the kind gpu, cpu or auto.
std::vector<Device*> FindDevices(std::string_view name);
Device& DefaultDevice();
// Where host memory goes when no device is named.
Device& HostDevice();

}  // namespace sw
