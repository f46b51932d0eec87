// The mock's compiler, modules, launches and graphs. Its cubin is an ELF header and then the PTX.

#include <elf.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/plugins/cuda/mock/state.h"

namespace mock {

struct Linker : Object {
  std::string cubin;
  char* log = nullptr;
  size_t log_size = 0;
};

// It is also the handle of its one function.
struct Module : Object {
  Program program;
};

// CUDA_KERNEL_NODE_PARAMS_v1
struct GivenLaunch {
  Module* function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  void** parameters;
  void** extra;
};

struct Launch {
  const Module* function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  std::vector<uint64_t> parameters;
};

// A node's handle is its place, counted from 1.
struct Graph : Object {
  std::vector<Launch> chain;
};

struct GraphExec : Object {
  std::vector<Launch> chain;
  const Graph* source = nullptr;
  WorkId last_launch = 0;
};

namespace {

constexpr int kNoBinaryForGpu = 209;
constexpr int kInvalidPtx = 218;
constexpr int kNotFound = 500;

void KeepForPtxas(std::string_view text) {
  const char* folder = std::getenv("STRIDEWISE_TEST_CUDA_PTX");
  if (folder == nullptr) return;
  const std::string name = std::to_string(std::hash<std::string_view>()(text)) + ".ptx";
  std::FILE* file = std::fopen((folder + ("/" + name)).c_str(), "w");
  Require(file != nullptr, "the folder for PTX cannot be written");
  std::fwrite(text.data(), 1, text.size(), file);
  std::fclose(file);
}

Launch Checked(const GivenLaunch& given) {
  const Program& program = Use(given.function).program;
  const auto [x, y, z] = given.block;
  Require(given.shared_bytes == 0 && given.extra == nullptr, "the launch is not a plain one");
  Require(x * y * z > 0 && x * y * z <= 1024 && z <= 64, "the block is beyond the limits");
  Require(program.required_block[0] == 0 || program.required_block == given.block,
          "the block is not the one that the kernel requires");
  Require(given.grid[0] - 1 < INT32_MAX && given.grid[1] - 1 < 65535 && given.grid[2] - 1 < 65535,
          "the grid is beyond the limits");
  Launch launch{given.function, given.grid, given.block};
  for (size_t i = 0; i < program.parameter_sizes.size(); ++i) {
    std::memcpy(&launch.parameters.emplace_back(), given.parameters[i], program.parameter_sizes[i]);
  }
  return launch;
}

WorkId EnqueueChain(const std::vector<Launch>& chain, Stream* stream, WorkId after) {
  FailIfSet(controls.launch_result);
  Work work{.after = {after}};
  for (const Launch& launch : chain) {
    work.uses.push_back(reinterpret_cast<uint64_t>(&Use(launch.function)));
    work.uses.insert(work.uses.end(), launch.parameters.begin(), launch.parameters.end());
  }
  work.run = [chain] {
    for (const Launch& launch : chain) {
      Run(launch.function->program, launch.grid, launch.block, launch.parameters, FindMemory);
    }
  };
  return Enqueue(StreamOf(stream), std::move(work));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

MOCK_EXPORT int cuLinkCreate_v2(unsigned count, const int* options, void** values,
                                Linker** linker) {
  return Call(__func__, [&] {
    Require(count == 2 && options[0] == 5 && options[1] == 6, "the options are not a log's");
    *linker = Create<Linker>();
    (*linker)->log = static_cast<char*>(values[0]);
    (*linker)->log_size = reinterpret_cast<size_t>(values[1]);
  });
}

MOCK_EXPORT int cuLinkAddData_v2(Linker* linker, int type, const char* data, size_t size,
                                 const char* /*name*/, unsigned count, int* /*options*/,
                                 void** /*values*/) {
  return Call(__func__, [&] {
    Require(Use(linker).cubin.empty() && type == 1 && count == 0, "it takes one piece of PTX");
    Require(size > 0 && data[size - 1] == '\0', "PTX must end with a null");
    ++controls.compilations;
    try {
      Require(Parse(data).shared_bytes <= 49152, "the kernel has too much shared memory");
    } catch (const std::runtime_error& error) {
      std::snprintf(linker->log, linker->log_size, "%s", error.what());
      throw Failure(kInvalidPtx);
    }
    KeepForPtxas(data);
    linker->cubin = ELFMAG;
    linker->cubin.resize(sizeof(Elf64_Ehdr));
    linker->cubin.append(data, size);
  });
}

MOCK_EXPORT int cuLinkComplete(Linker* linker, void** cubin, size_t* size) {
  return Call(__func__, [&] {
    *cubin = Use(linker).cubin.data();
    *size = linker->cubin.size();
  });
}

MOCK_EXPORT int cuLinkDestroy(Linker* linker) {
  return Call(__func__, [&] { Destroy(linker); });
}

MOCK_EXPORT int cuModuleLoadData(Module** module, const char* image) {
  return Call(__func__, [&] {
    Require(std::memcmp(image, ELFMAG, SELFMAG) == 0, "the image is no cubin");
    if (image[EI_CLASS] != 0) throw Failure(kNoBinaryForGpu);
    Program program = Parse(image + sizeof(Elf64_Ehdr));
    *module = Create<Module>();
    (*module)->program = std::move(program);
  });
}

MOCK_EXPORT int cuModuleUnload(Module* module) {
  return Call(__func__, [&] {
    const auto handle = reinterpret_cast<uint64_t>(module);
    RequireUnused({handle, handle + 1});
    Destroy(module);
  });
}

MOCK_EXPORT int cuModuleGetFunction(Module** function, Module* module, const char* name) {
  return Call(__func__, [&] {
    if (Use(module).program.name != name) throw Failure(kNotFound);
    *function = module;
  });
}

MOCK_EXPORT int cuFuncGetAttribute(int* value, int attribute, Module* function) {
  return Call(__func__, [&] {
    const auto shared_bytes = static_cast<int>(Use(function).program.shared_bytes);
    *value = std::array{1024, shared_bytes}.at(attribute);
  });
}

MOCK_EXPORT int cuFuncGetParamInfo(Module* function, size_t index, size_t* offset, size_t* size) {
  return Call(__func__, [&] {
    const std::vector<size_t>& sizes = Use(function).program.parameter_sizes;
    if (index >= sizes.size()) throw Failure(kInvalidValue);
    *offset = 8 * index;
    *size = sizes[index];
  });
}

MOCK_EXPORT int cuLaunchKernel(Module* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                               Stream* stream, void** parameters, void** extra) {
  return Call(__func__, [&] {
    EnqueueChain(
        {Checked({function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, parameters, extra})},
        stream, 0);
  });
}

MOCK_EXPORT int cuGraphCreate(Graph** graph, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags == 0, "the flags must be 0");
    *graph = Create<Graph>();
  });
}

MOCK_EXPORT int cuGraphDestroy(Graph* graph) {
  return Call(__func__, [&] { Destroy(graph); });
}

MOCK_EXPORT int cuGraphAddKernelNode(size_t* node, Graph* graph, const size_t* dependencies,
                                     size_t count, const GivenLaunch* launch) {
  return Call(__func__, [&] {
    const size_t last = Use(graph).chain.size();
    Require(last == 0 ? count == 0 : count == 1 && *dependencies == last, "it is no chain");
    graph->chain.push_back(Checked(*launch));
    *node = last + 1;
  });
}

MOCK_EXPORT int cuGraphInstantiateWithFlags(GraphExec** instance, Graph* graph, uint64_t flags) {
  return Call(__func__, [&] {
    Require(flags == 0 && !Use(graph).chain.empty(), "the graph is not a plain one");
    *instance = Create<GraphExec>();
    (*instance)->chain = graph->chain;
    (*instance)->source = graph;
  });
}

MOCK_EXPORT int cuGraphExecDestroy(GraphExec* graph) {
  return Call(__func__, [&] { Destroy(graph); });
}

MOCK_EXPORT int cuGraphExecKernelNodeSetParams(GraphExec* graph, size_t node,
                                               const GivenLaunch* launch) {
  return Call(__func__, [&] {
    Use(Use(graph).source);
    graph->chain.at(node - 1) = Checked(*launch);
    ++controls.node_updates;
  });
}

MOCK_EXPORT int cuGraphLaunch(GraphExec* graph, Stream* stream) {
  return Call(__func__, [&] {
    const WorkId previous = Use(graph).last_launch;
    graph->last_launch = EnqueueChain(graph->chain, stream, previous);
    ++controls.graph_launches;
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
