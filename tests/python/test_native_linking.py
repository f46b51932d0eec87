"""SPIR-V modules of different versions link, and unfit ones never reach a driver."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import stridewise as sw
from native_support import (
    AXPY_GLSL,
    AXPY_KERNEL,
    KERNEL_HEAD,
    KERNEL_TYPES,
    assemble,
    glsl,
    spirv_version,
)
from support import Counters, assert_same, run_python, upload

spirv_drivers = pytest.mark.drivers("vulkan", "opencl", "level-zero")
VERSIONS = [("1.4", "1.0"), ("1.0", "1.4"), ("1.3", "1.0"), ("1.0", "1.0")]

# In both flavours, work-item i calls the library twice for the bin x[i]. That adds i % 2 + 1,
# using its own variable for the built-in and a global of its own.
SHADER_LIBRARY = """
layout(binding = 1) buffer Counts { uint counts[]; };
layout(binding = 2) uniform Step { uint step; };
uint amount;
void count(uint bin) {
  amount = gl_GlobalInvocationID.x % 2 + step;
  atomicAdd(counts[bin], amount);
}
"""


def shader_source(version):
    old = version < "1.3"
    block, storage = ("BufferBlock", "Uniform") if old else ("Block", "StorageBuffer")
    return f"""
    OpCapability Shader; OpCapability Linkage; OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %ids {"%x" if version >= "1.4" else ""}
    OpExecutionMode %main LocalSize 64 1 1
    OpDecorate %count LinkageAttributes "count" Import; OpDecorate %ids BuiltIn GlobalInvocationId
    OpDecorate %array ArrayStride 4; OpDecorate %X {block}; OpMemberDecorate %X 0 Offset 0
    OpDecorate %x DescriptorSet 0; OpDecorate %x Binding 0; OpMemberDecorate %X 0 NonWritable
    %void = OpTypeVoid; %int = OpTypeInt 32 0; %int3 = OpTypeVector %int 3
    %zero = OpConstant %int 0
    %input = OpTypePointer Input %int3; %ids = OpVariable %input Input
    %array = OpTypeRuntimeArray %int; %X = OpTypeStruct %array
    %whole = OpTypePointer {storage} %X; %one = OpTypePointer {storage} %int
    %x = OpVariable %whole {storage}; %own = OpTypePointer Function %int
    %plain = OpTypeFunction %void; %counter = OpTypeFunction %void %own
    %count = OpFunction %void None %counter; %argument = OpFunctionParameter %own; OpFunctionEnd
    %main = OpFunction %void None %plain; %start = OpLabel; %bin = OpVariable %own Function
    %id = OpLoad %int3 %ids; %i = OpCompositeExtract %int %id 0
    %place = OpAccessChain %one %x %zero %i; %value = OpLoad %int %place; OpStore %bin %value
    %first = OpFunctionCall %void %count %bin; %second = OpFunctionCall %void %count %bin
    OpReturn; OpFunctionEnd
    """


def shader(version):
    return assemble(shader_source(version), version)


def shader_library(version):
    return glsl(SHADER_LIBRARY, "--no-link", version=version)


# Like clang, it has pointers to bytes for the import and for an argument that is only passed on.
KERNEL = f"""OpCapability Int8 {KERNEL_HEAD}
OpEntryPoint Kernel %main "histogram" %ids; OpDecorate %count LinkageAttributes "count" Import
{KERNEL_TYPES}
%byte = OpTypeInt 8 0; %bytes = OpTypePointer CrossWorkgroup %byte
%type = OpTypeFunction %void %ints %bytes; %counter = OpTypeFunction %void %bytes
%count = OpFunction %void None %counter; %argument = OpFunctionParameter %bytes; OpFunctionEnd
%main = OpFunction %void None %type; %x = OpFunctionParameter %ints
%raw = OpFunctionParameter %bytes; %start = OpLabel; %counts = OpBitcast %ints %raw
%id = OpLoad %long3 %ids; %i = OpCompositeExtract %long %id 0
%place = OpPtrAccessChain %ints %x %i; %value = OpLoad %int %place
%typed = OpPtrAccessChain %ints %counts %value; %bin = OpBitcast %bytes %typed
%first = OpFunctionCall %void %count %bin; %second = OpFunctionCall %void %count %bin
OpReturn; OpFunctionEnd
"""
KERNEL_LIBRARY = f"""{KERNEL_HEAD}
OpDecorate %count LinkageAttributes "count" Export; OpDecorate %step Constant
{KERNEL_TYPES}
%zero = OpConstant %int 0; %one = OpConstant %int 1; %constant = OpTypePointer UniformConstant %int
%step = OpVariable %constant UniformConstant %one; %counter = OpTypeFunction %void %ints
%count = OpFunction %void None %counter; %bin = OpFunctionParameter %ints; %start = OpLabel
%id = OpLoad %long3 %ids; %i = OpCompositeExtract %long %id 0; %short = OpUConvert %int %i
%odd = OpBitwiseAnd %int %short %one; %least = OpLoad %int %step; %amount = OpIAdd %int %odd %least
%old = OpAtomicIAdd %int %bin %one %zero %amount; OpReturn; OpFunctionEnd
"""


def refusal(module, device):
    """The error of a call with the arguments of axpy."""
    x, counters = sw.zeros(8, dtype=sw.float32, device=device), Counters(device)
    with pytest.raises((NotImplementedError, ValueError)) as caught:
        sw.native_kernel(spirv=module)(x, x, 1.0, 8, grid=8)
    assert (counters["compiled_kernels"], counters["dispatches"]) == (0, 0)
    if not spirv_version(device):
        assert f"Kernel flavour, but {device.name} takes only OpenCL C" in str(caught.value)
    return str(caught.value)


@spirv_drivers
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("kernel", "library"), VERSIONS)
def test_links_and_counts_right(device, driver, rng, *, kernel, library, order):
    if driver == "vulkan":
        modules = [shader(kernel), shader_library(library)]
        more = [upload(np.uint32([1]), device)]
    else:
        modules, more = [assemble(KERNEL, kernel), assemble(KERNEL_LIBRARY, library)], []
    if not spirv_version(device):
        refusal(modules[::order], device)
        return
    x = rng.integers(10, size=6400, dtype=np.uint32)
    counts = sw.zeros(10, dtype=sw.uint32, device=device)
    sw.native_kernel(spirv=modules[::order])(upload(x, device), counts, *more, grid=x.size)
    assert_same(counts, np.bincount(x, 2 * (np.arange(x.size) % 2 + 1)).astype(np.uint32))


@pytest.mark.drivers("opencl", "level-zero")
def test_a_module_newer_than_the_device(device):
    message = refusal([assemble(AXPY_KERNEL), assemble(KERNEL_LIBRARY, "1.6")], device)
    if version := spirv_version(device):
        assert f"module 1 is SPIR-V 1.6, but {device.name} takes up to SPIR-V {version}" in message


@spirv_drivers
@pytest.mark.parametrize(
    ("line", "need"),
    [
        ("OpCapability Sampled1D", "capability Sampled1D"),
        ('OpExtension "SPV_X"', "extension SPV_X"),
    ],
)
def test_a_module_that_needs_what_the_device_lacks(device, driver, line, need):
    model = (
        ("Shader", "Logical GLSL450") if driver == "vulkan" else ("Addresses", "Physical64 OpenCL")
    )
    kernel = "" if driver == "vulkan" else "OpCapability Kernel"
    library = (
        f"OpCapability {model[0]}; {kernel}; OpCapability Linkage; {line}; OpMemoryModel {model[1]}"
    )
    module = glsl(AXPY_GLSL) if driver == "vulkan" else assemble(AXPY_KERNEL)
    message = refusal([module, assemble(library)], device)
    if spirv_version(device):
        assert f"needs the {need}, but {device.name} offers only: " in message


@pytest.mark.drivers("vulkan")
def test_a_valid_module_that_breaks_the_rules_of_vulkan(device):
    source = """
    OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main "main"
    %void = OpTypeVoid; %plain = OpTypeFunction %void
    %main = OpFunction %void None %plain; %start = OpLabel; OpReturn; OpFunctionEnd
    """
    message = refusal(assemble(source), device)
    assert f"not valid for {device.name}: " in message
    assert "LocalSize" in message


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize(
    ("feature", "declaration", "value"),
    [
        ("shaderZeroInitializeWorkgroupMemory", "shared int s[4] = {};", "s[i] + 5"),
        ("shaderBufferFloat32Atomics", "", "atomicExchange(x[1], 5.0)"),
        ("shaderSharedFloat32Atomics", "shared float s;", "(s = 5, atomicExchange(s, 1.0))"),
        ("subgroupBroadcastDynamicId", "", "subgroupBroadcast(x[1], i)"),
        ("shaderSubgroupExtendedTypes", "", "subgroupAdd(int64_t(x[1]))"),
        ("shaderSharedFloat16Atomics", "shared float16_t s;", "atomicExchange(s, 1.0hf)"),
    ],
)
def test_a_feature_without_a_capability_is_enabled_or_refused(device, feature, declaration, value):
    extensions = """EXT_null_initializer EXT_shader_atomic_float EXT_shader_atomic_float2
    KHR_shader_subgroup_ballot KHR_shader_subgroup_arithmetic EXT_shader_explicit_arithmetic_types
    EXT_shader_subgroup_extended_types_int64"""
    source = "".join(f"#extension GL_{name} : require\n" for name in extensions.split())
    source += f"""layout(binding = 0) buffer X {{ float x[]; }}; {declaration}
    void main() {{ uint i = uint(x[0]); x[0] = float({value}); }}
    """
    kernel = sw.native_kernel(spirv=glsl(source, version="1.5"))
    x = upload(np.float32([0, 5]), device)
    lacking = "OpCapability Shader; OpCapability Sampled1D; OpCapability Linkage"
    library = assemble(f"{lacking}; OpMemoryModel Logical GLSL450")
    offered = refusal([glsl(AXPY_GLSL), library], device).split("offers only: ")[1].split()
    if feature in offered:
        kernel(x, grid=1)
        assert x.tolist() == [5, 5]
    else:
        need = feature if "Float16" in offered else r"\w+"
        with pytest.raises(NotImplementedError, match=f"{need}, but {device.name} offers only"):
            kernel(x, grid=1)


@pytest.mark.drivers("opencl", "level-zero")
@pytest.mark.parametrize(
    ("built_in", "declared", "calls", "fault"),
    [
        ("GlobalSize", "%int3", "", "GlobalSize must be a vector of 3 64-bit integers"),
        ("GlobalSize", "%float", "", "GlobalSize must be a vector of 3 64-bit integers"),
        ("SubgroupSize", "%long3", "", "SubgroupSize must be a 32-bit integer"),
        ("GlobalSize", "%long3", "%g", "a function calls itself"),
        ("GlobalSize", "%long3", "%f", "a function calls itself"),
    ],
)
def test_a_valid_module_that_breaks_the_rules_of_opencl(device, built_in, declared, calls, fault):
    source = f"""{KERNEL_HEAD}
    OpEntryPoint Kernel %main "main" %size; OpDecorate %size BuiltIn {built_in}
    {KERNEL_TYPES}
    %int3 = OpTypeVector %int 3; %pointer = OpTypePointer Input {declared}
    %size = OpVariable %pointer Input; %plain = OpTypeFunction %void
    %g = OpFunction %void None %plain; %g0 = OpLabel; %value = OpLoad {declared} %size
    {calls and f"%g1 = OpFunctionCall %void {calls}"}; OpReturn; OpFunctionEnd
    %f = OpFunction %void None %plain; %f0 = OpLabel; %f1 = OpFunctionCall %void %g
    OpReturn; OpFunctionEnd
    %main = OpFunction %void None %plain; %m0 = OpLabel; %m1 = OpFunctionCall %void %f
    OpReturn; OpFunctionEnd
    """
    message = refusal(assemble(source), device)
    if spirv_version(device):
        assert f"not valid for {device.name}: " in message
        assert fault in message


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize("version", ["1.0", "1.4"])
def test_a_kernel_sees_its_library_write_a_buffer_that_both_declare(device, version):
    """The kernel declares it readonly, and reads x[0] before and after a call that adds 1 to it."""
    again = "%later = OpLoad %int %place; OpStore %bin %later; %second ="
    library = """
    layout(binding = 0) restrict buffer X { uint x[]; };
    void count(uint seen) { x[x[0] + 1] = seen + 10; x[0] += 1; }
    """
    kernel = assemble(
        shader_source(version).replace("%second =", again).replace(" 64 ", " 1 "), version
    )
    x = sw.zeros(3, dtype=sw.uint32, device=device)
    sw.native_kernel(spirv=[kernel, glsl(library, "--no-link")])(x, grid=1)
    assert x.tolist() == [2, 10, 11]


def test_modules_that_do_not_link():
    good = glsl(AXPY_GLSL)
    mistyped = assemble(AXPY_KERNEL.replace("OpFMul", "OpIMul"))
    for modules, message in [
        (
            [shader("1.4"), assemble(KERNEL_LIBRARY)],
            "0, of the Shader flavour, .* 1, of the Kernel",
        ),
        ([shader("1.4")], 'Unresolved external reference to "count"'),
        ([shader("1.4"), shader_library("1.0"), shader_library("1.4")], "Too many external"),
        ([shader_library("1.0")], "no module has a compute entry point"),
        ([good, b""], "module 1 is not valid SPIR-V: its 0 bytes"),
        ([good[:-1]], "not a header and whole words"),
        ([good[:-4]], "module 0 is not valid SPIR-V: .*OpFunctionEnd"),
        ([b"#version 450\nvoid main() {}\n"], "magic number"),
        ([mistyped], "module 0 is not valid SPIR-V: .*IMul"),
    ]:
        with pytest.raises(ValueError, match=message):
            sw.native_kernel(spirv=modules)
    with pytest.raises(NotImplementedError, match=r"is SPIR-V 1\.7, but .* up to SPIR-V 1\.6"):
        sw.native_kernel(spirv=good[:4] + bytes([0, 7, 1, 0]) + good[8:])


def test_a_damaged_module_links_or_gets_an_error(rng):
    pairs = [
        (shader("1.4"), shader_library("1.0")),
        (assemble(KERNEL, "1.4"), assemble(KERNEL_LIBRARY)),
    ]
    refused = 0
    for trial in range(300):
        modules = [np.frombuffer(module, np.uint32).copy() for module in pairs[trial % 2]]
        words = modules[rng.integers(2)]
        words[rng.integers(words.size)] ^= 1 << rng.integers(6 if trial % 3 else 32)
        try:
            sw.native_kernel(spirv=modules)
        except (ValueError, NotImplementedError):
            refused += 1
    assert 150 < refused < 300


def test_without_the_companion_library(tmp_path):
    """Also shows that neither the core nor the package needs SPIRV-Tools."""
    shutil.copy(Path(sw.__file__).parents[2] / "lib/libstridewise.so", tmp_path)
    source = f"""
    import ctypes
    ctypes.CDLL({str(tmp_path / "libstridewise.so")!r})
    import stridewise as sw
    try:
        sw.native_kernel(spirv=b"")
    except RuntimeError as error:
        print(error, "SPIRV-Tools.so" in open("/proc/self/maps").read())
    """
    printed = run_python(source)
    assert "need the companion library" in printed
    assert f"cannot load {tmp_path}/stridewise-spirv.so" in printed
    assert printed.endswith("False\n")
