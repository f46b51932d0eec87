// Keeps a forked child's exit from ruining its parent's GPU.
//
// NVIDIA's exit handlers tear down state that the two processes share: the child may crash in them,
// and the parent's work then never ends. The validation layer's hang in a child. The C library
// cannot unregister a handler, so when a child exits, each call into those libraries is made to
// return at once. All other handlers and destructors run as usual.
#pragma once

namespace sw::vulkan {

// Call it after each step that may have made the vendor's library register an exit handler.
void GuardForkedChildren();

}  // namespace sw::vulkan
