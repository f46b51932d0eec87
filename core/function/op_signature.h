// What an eager call of an op needs to find its plan and run it.
//
// The key is made of the arguments as they were given, with no check against the op's parameters.
// Arguments with one key pass or fail those checks alike, so only a call that must make its plan
// is parsed (parsed_call.h). The arrays and floats are numbered as ParsedCall numbers them.
#pragma once

#include "core/function/function.h"
#include "core/function/signature.h"

namespace sw {

class OpSignature {
 public:
  OpSignature(const Op& op, const Call& call);

  Key key;
  DeviceChoice device;
  Views arrays;  // the destinations last
  Floats floats;
  Aliases aliases;

 private:
  void AddArgument(sw_parameter_type type, const Slot& slot);
  void AddSlot(const Slot& slot, int depth);
  void AddArray(View& view);
};

}  // namespace sw
