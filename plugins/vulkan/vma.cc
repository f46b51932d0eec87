// The one copy of Vulkan Memory Allocator's code.

#define VMA_IMPLEMENTATION
#include <vk_mem_alloc.h>
