// Brings two nests that pass over one dense array to the same axes, so that they can be merged.
//
// They may divide the array into different axes. Both are then split wherever either has a
// boundary. If a routine stores (64, 768) and a map reads (8, 8, 12, 64), that is the map's own
// shape, and the routine gains two axes.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct CommonAxis {
  // One of a nest's axes, and how far an iteration of the common axis moves along it.
  struct Move {
    int64_t axis = -1;
    int64_t step = 0;
  };

  int64_t extent;
  Move in_main;
  Move in_map;
};

// Outermost first. Nothing unless both accesses take each element once, and each extent divides the
// other wherever they differ. The main nest is the one that the map is to become a part of.
std::optional<std::vector<CommonAxis>> FindCommonAxes(const LoopNest& main, const Access& of_main,
                                                      const LoopNest& map, const Access& of_map);

LoopNest OverAxes(LoopNest nest, std::span<const CommonAxis> axes,
                  CommonAxis::Move CommonAxis::* own);

// The one term that reads the storage, if that is a plain load.
std::optional<int> OnlyLoadOf(const LoopNest& map, const Access& stored);

}  // namespace sw
