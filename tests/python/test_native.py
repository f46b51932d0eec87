"""Native kernels: what holds on every driver, and then each kind of code."""

import ctypes
import pickle
import re

import numpy as np
import pytest

import stridewise as sw
from native_support import (
    AXPY_GLSL,
    AXPY_KERNEL,
    AXPY_OPENCL,
    AXPY_SIGNATURE,
    KERNEL_HEAD,
    KERNEL_TYPES,
    LIBRARY,
    assemble,
    axpy_for,
    glsl,
    spirv_version,
)
from support import Counters, assert_same, upload

vulkan = pytest.mark.drivers("vulkan")
opencl = pytest.mark.drivers("opencl")


@pytest.fixture
def axpy(driver):
    return axpy_for(driver)


def counting(count, device):
    values = np.arange(count, dtype=np.float32)
    return values, upload(values, device)


def zeros(shape, device, dtype=sw.float32):
    return sw.zeros(shape, dtype=dtype, device=device)


@pytest.mark.parametrize("n", [1, 8, 1000, 70_001])
def test_runs(device, axpy, n):
    values, x = counting(n, device)
    out = sw.ones_like(x)
    axpy(x, out, 2.0, n, grid=-(-n // 8) * 8)
    assert_same(out, 1 + 2 * values)


def test_exactly_the_grid_runs_and_new_numbers_compile_nothing(device, axpy):
    values, x = counting(64, device)
    out = zeros(64, device)
    axpy(x, out, 1, 64, grid=16)
    counters = Counters(device)
    axpy(x, out, np.float32(0.5), np.int64(20), grid=40, workgroup=None)
    axpy(x, out, 9.0, 64, grid=0)
    assert (counters["compiled_kernels"], counters["dispatches"]) == (0, 1)
    assert_same(out, values * (values < 16) + values * (values < 20) / 2)


def test_is_ordered_with_other_work(device, axpy):
    """Over many batches, each with its own arrays."""
    values, x = counting(256, device)
    total = zeros(256, device)
    for step in range(300):
        part = x + step
        axpy(part, total, 1.0, 256, grid=256)
        total -= x
    assert_same(total, np.full_like(values, sum(range(300))))


def test_within_a_fused_function(device, axpy):
    @sw.fuse
    def f(x, a):
        out = sw.ones(x.shape[::-1], dtype=x.dtype, device=x.device)
        axpy(x.T, out, a * 2, 256, grid=256)
        axpy(out[2:] + 1, out[2:], 1.0, 128, grid=128)
        return out * 10

    values, x = counting(256, device)
    for a in (1.0, 2.5):
        expected = 1 + 2 * a * values.reshape(4, 64)
        expected[2:] += expected[2:] + 1
        assert_same(f(sw.reshape(x, (4, 64)).T, a), expected * 10)
    with pytest.raises(ValueError, match=r"(axpy|main|kernel): argument 0 \('x'\) must be row-m"):
        f(sw.reshape(x, (64, 4)), 1.0)


def test_views_at_offsets(device, axpy):
    """Whether an offset suits is up to the device, but 1024 bytes suit all."""
    values, x = counting(1024, device)
    for start in (256, 1, 4, 512):
        out = zeros(1024, device)
        expected = np.zeros_like(values)
        try:
            axpy(x[start : start + 8], out[256:264], 1.0, 8, grid=8)
            expected[256:264] = values[start : start + 8]
        except ValueError as error:
            refusal = f"argument 0 ('x') begins {4 * start} bytes into its buffer, but the device"
            assert start < 256 and refusal in str(error)
            assert not device.properties["host_memory"]
        assert_same(out, expected)


def test_an_input_keeps_its_values_where_the_output_overlaps_it(device, axpy):
    values, x = counting(4096, device)
    axpy(x[:-256], x[256:], 1.0, 3840, grid=3840)
    values[256:] += values[:-256].copy()
    assert_same(x, values)


def test_refuses_what_the_code_would_misread(device, axpy):
    values, x = counting(16, device)
    out = zeros(16, device)
    wide = zeros(32, device)
    misaligned = sw.Buffer(66, device).view(sw.float32, (16,), offset=2)
    read_only = sw.broadcast_to(sw.ones((), dtype=sw.float32, device=device), (16,))
    integers = zeros(16, device, sw.int32)
    counters = Counters(device)
    for arguments, error, message in [
        ((x, out, 1.0), TypeError, r"takes 4 arguments \(const float32\* x, float32\*.*\), not 3"),
        ((1.0, out, 1.0, 16), TypeError, "argument 0 .*must be an array, not a number"),
        ((x, out, x, 16), TypeError, "argument 2 .*must be a number, not an array"),
        ((x, out, 1.0, 1.5), TypeError, "argument 3 .*int32.*not a float"),
        ((x, out, 1j, 16), TypeError, "argument 2 .*not complex"),
        ((x, out, 1.0, 2**32), OverflowError, "is 4294967296, which does not fit int32"),
        ((integers, out, 1.0, 16), TypeError, "an array of float32, not of int32"),
        ((wide[::2], out, 1.0, 16), ValueError, r"row-major.*strides \(2,\)"),
        ((x, out[::-1], 1.0, 16), ValueError, r"argument 1 .*strides \(-1,\)"),
        ((sw.reshape(x, (4, 4)).T, out, 1.0, 16), ValueError, r"strides \(1, 4\)"),
        ((read_only, out, 1.0, 16), ValueError, r"strides \(0,\)"),
        ((x, read_only, 1.0, 16), ValueError, "argument 1 .*is read-only"),
        ((misaligned, out, 1.0, 16), ValueError, "not aligned for float32"),
        ((x[:0], out, 1.0, 0), ValueError, "is empty, though the grid is not"),
    ]:
        with pytest.raises(error, match=message) as caught:
            axpy(*arguments, grid=16)
        assert re.match(r"\w+: (argument|takes) ", str(caught.value))
    assert counters["dispatches"] == 0
    assert_same(out, values * 0)


def test_code_for_another_device_names_both_sides(device, driver):
    x = zeros(8, device)
    taken = {
        "vulkan": "only SPIR-V of the Shader flavour$",
        "opencl": "only OpenCL C" + (" and .* Kernel flavour$" if spirv_version(device) else "$"),
        "level-zero": "only SPIR-V of the Kernel flavour$",
        "cuda": "only PTX and cubins$",
    }.get(driver, "only host functions$")
    for other, kind, works in [
        ("local-task", "a host function", driver.startswith("local")),
        ("vulkan", "SPIR-V of the Shader flavour", driver == "vulkan"),
        ("opencl", "OpenCL C", driver == "opencl"),
        ("level-zero", "SPIR-V of the Kernel flavour", "Kernel" in taken),
        ("cuda", "PTX", driver == "cuda"),
    ]:
        if works:
            axpy_for(other)(x + 1, x, 1.0, 8, grid=8)
            continue
        with pytest.raises(
            NotImplementedError, match=f"is {kind}, but {device.name} takes {taken}"
        ):
            axpy_for(other)(x + 1, x, 1.0, 8, grid=8)
    assert_same(x, np.full(8, 3 if " and .*" in taken else 1, np.float32))


@pytest.mark.drivers("vulkan", "opencl", "level-zero")
def test_the_grid_is_whole_workgroups_within_the_limits(device, axpy):
    x = zeros(8, device)
    with pytest.raises(ValueError, match=r"workgroups of \(8, 1, 1\); round it up to \(16, 1, 1\)"):
        axpy(x, x, 1.0, 8, grid=9, workgroup=8)
    with pytest.raises(
        NotImplementedError, match=rf"{2**37} workgroups along axis 1, but .* allows"
    ):
        axpy(x, x, 1.0, 8, grid=(8, 2**37), workgroup=(8, 1))


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({}, ValueError, "exactly one of"),
        ({"spirv": []}, ValueError, "exactly one of"),
        ({"opencl_c": "x", "library": "y"}, ValueError, "exactly one of"),
        ({"spirv": "a.spv"}, TypeError, "the bytes of a module"),
        ({"opencl_c": ""}, ValueError, "source is empty"),
        ({"opencl_c": "x", "constants": {0: 1}}, ValueError, "only SPIR-V has"),
        ({"opencl_c": "x", "signature": "int32"}, ValueError, "only a host function"),
        ({"function": print}, TypeError, "an address or of ctypes"),
        ({"function": 0}, ValueError, "not the address"),
        ({"library": LIBRARY, "entry": "axpy"}, ValueError, "'signature' is null"),
        ({"library": LIBRARY, "entry": "no", "signature": "int8"}, RuntimeError, "not export no"),
        ({"library": "no.so", "entry": "f", "signature": "int8"}, RuntimeError, "load /.*/no.so"),
    ],
)
def test_bad_definitions(fields, error, message):
    with pytest.raises(error, match=message):
        sw.native_kernel(**fields)


# ---- The CPU ----


@pytest.mark.parametrize("text", ["", "float* x", "int32** x", "int32 a b", "void", "complex64 z"])
def test_bad_signatures(text):
    with pytest.raises(ValueError, match="parameter 1 of the signature"):
        sw.native_kernel(library=LIBRARY, entry="axpy", signature=f"const void*, {text}")


def test_a_function_pointer_on_numpy_arrays():
    function = ctypes.CDLL(str(LIBRARY)).axpy
    for given in (function, ctypes.cast(function, ctypes.c_void_p).value):
        x, out = np.arange(9, dtype=np.float32), np.zeros(9, np.float32)
        x.flags.writeable = False
        sw.native_kernel(function=given, signature=AXPY_SIGNATURE)(x[1:], out, 3, 8, grid=8)
        assert_same(out, np.float32([*(3 * x[1:]), 0]))


def test_host_ranges_cover_the_grid_and_begin_at_workgroups(cpu):
    signature = "int64*starts, int8 a, uint64, float64 c, bool d, void * numbers"
    report = sw.native_kernel(library=LIBRARY, entry="report", signature=signature)
    starts, numbers = sw.full(7001, -1, device=cpu), zeros(4, cpu, sw.float64)
    report(starts, -128, 2**64 - 2048, 0.1, True, numbers, grid=(70, 100), workgroup=(3, 11))
    assert_same(numbers, np.array([-128, 2.0**64 - 2048, 0.1, 1]))
    starts = np.asarray(starts)
    assert starts[-1] == -1
    assert np.all(starts[:-1] % 33 == 0)
    assert np.all(starts[:-1] <= np.arange(7000))


# ---- Vulkan ----


@vulkan
@pytest.mark.parametrize("version", ["1.0", "1.3", "1.5", "1.6"])
def test_shader_bindings_and_constants(device, version):
    source = """
    layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(constant_id = 5) const float GAIN = 1;
    layout(constant_id = 6) const bool NEGATE = false;
    layout(constant_id = 7) const int SHIFT = 100;
    layout(set = 2, binding = 0) writeonly buffer Out { float result[]; };
    layout(set = 0, binding = 3) uniform Weights { vec4 weights; };
    layout(set = 0, binding = 1) readonly buffer Table { uint first; uint table[]; };
    layout(push_constant) uniform Numbers { uint width; ivec2 origin; float bias[2]; };
    shared float tile[gl_WorkGroupSize.x * gl_WorkGroupSize.y];
    void main() {
      uvec3 id = gl_GlobalInvocationID;
      uint i = (id.z * gl_NumWorkGroups.y * gl_WorkGroupSize.y + id.y) * width + id.x;
      tile[gl_LocalInvocationIndex] = table[i] * weights[id.x % 4];
      barrier();
      float value = tile[gl_LocalInvocationIndex ^ 1] * GAIN + first + SHIFT + origin.y + bias[1];
      result[i] = (NEGATE ? -value : value) + table.length() + gl_WorkGroupSize.y;
    }
    """
    constants = {"GAIN": 2, 6: True, "SHIFT": -3, 0: 4}
    kernel = sw.native_kernel(spirv=glsl(source, version=version), constants=constants)
    table, weights = np.arange(7, 104, dtype=np.uint32), np.float32([1, 2, 3, 4])
    swapped = (table[1:].reshape(-1, 4) * weights).reshape(-1, 2)[:, ::-1].reshape(2, 6, 8)
    for workgroup, height in [(None, 6), ((2, 3, 1), 3)]:
        out = zeros((2, 6, 8), device)
        buffers = upload(table, device), upload(weights, device), out
        kernel(*buffers, 8, 0, -20, 9.0, 0.5, grid=(8, 6, 2), workgroup=workgroup)
        assert_same(out, np.float32(-(swapped * 2 + 7 - 3 - 20 + 0.5) + 96 + height))
    with pytest.raises(ValueError, match=r"fixes the workgroup at \(2, 3, 1\), not \(2, 3, 2\)"):
        kernel(*buffers, 8, 0, 0, 0, 0, grid=(8, 6, 2), workgroup=(2, 3, 2))
    with pytest.raises(ValueError, match=r"\('weights'\) has 12 bytes, but the kernel declares 16"):
        kernel(buffers[0], buffers[1][:3], out, 8, 0, 0, 0, 0, grid=(8, 6, 2))


@vulkan
def test_shader_structs_and_padding(device):
    source = """
    struct Item { float weight; int count; };
    layout(binding = 0) readonly buffer Items { Item items[]; };
    layout(binding = 1) readonly buffer Points { vec3 points[]; };
    layout(binding = 2) buffer Out { vec2 pairs[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      pairs[i] = vec2(items[i].weight * items[i].count, points[i].z);
    }
    """
    kernel = sw.native_kernel(spirv=glsl(source, "-gVS"))
    items = upload(np.array([(1.5, 2), (2.5, 4)], "f4,i4").view(np.uint8), device)
    points, out = sw.reshape(counting(8, device)[1], (2, 4)), zeros(2, device, sw.complex64)
    kernel(items, points, out, grid=2)
    assert_same(out, np.complex64([3 + 2j, 10 + 6j]))
    with pytest.raises(ValueError, match=r"pads each element to 16 bytes.* the extent 4"):
        kernel(items, zeros((4, 3), device), out, grid=2)
    with pytest.raises(ValueError, match="ends within one of the kernel's elements of 8 bytes"):
        kernel(items[:12], points, out, grid=1)


@vulkan
@pytest.mark.parametrize(
    ("block", "second", "position"),
    [
        ("buffer U { ivec3 w[4]; }", "w[1].x", 4),
        ("uniform U { int w[4]; }", "w[1]", 4),
        ("uniform U { int w[2][2]; }", "w[1][0]", 8),
        ("buffer U { int n; ivec3 w[]; }", "w[1].x", 8),
        ("uniform U { mat2 w[2]; }", "floatBitsToInt(w[1][0].x)", 8),
    ],
)
def test_a_padded_block_needs_rows_that_span_the_padding(device, block, second, position):
    source = f"""
    layout(binding = 0) buffer Out {{ int result; }}; layout(binding = 1) {block};
    void main() {{ result = {second}; }}
    """
    kernel, out = sw.native_kernel(spirv=glsl(source)), zeros(1, device, sw.int32)
    values = np.arange(24, dtype=np.int32).view(np.float32 if "mat" in block else np.int32)
    for shape in [(8, 3), (24,)]:
        with pytest.raises(ValueError, match=r"pads each element to 16 bytes.* the extent 4"):
            kernel(out, upload(values.reshape(shape), device), grid=1)
    kernel(out, upload(values.reshape(6, 4), device), grid=1)
    assert out.tolist() == [position]


@vulkan
@pytest.mark.parametrize(
    ("sizes", "constants", "version", "expected"),
    [
        ("local_size_x_id = 0", None, "1.0", [250, 1]),
        ("local_size_x_id = 0, local_size_y = 3", None, "1.6", [50, 3]),
        ("local_size_x_id = 0, local_size_y_id = 1", {0: 1}, "1.0", [1, 6]),
        ("local_size_x_id = 0, local_size_x = 20", None, "1.0", [20, 1]),
    ],
)
def test_an_open_workgroup_size_is_chosen(device, sizes, constants, version, expected):
    source = f"""
    layout({sizes}) in;
    layout(binding = 0) buffer Out {{ uint size[]; }};
    void main() {{
      atomicMax(size[0], gl_LocalInvocationID.x + 1);
      atomicMax(size[1], gl_LocalInvocationID.y + 1);
    }}
    """
    kernel = sw.native_kernel(spirv=glsl(source, version=version), constants=constants)
    out = zeros(2, device, sw.uint32)
    kernel(out, grid=(1000, 6))
    assert out.tolist() == expected


@vulkan
def test_a_large_binding_is_within_the_range_of_a_descriptor_or_refused(device, axpy):
    """The limit is a 32-bit number: 128 MiB on lavapipe, and more than it allocates on NVIDIA's."""
    size = min(2**32, device.properties["max_allocation_bytes"] // 8 * 4)
    huge = sw.Buffer(size, device).view(sw.float32, (size // 4,))
    huge[:8] = 3
    out = zeros(8, device)
    try:
        axpy(huge, out, 2.0, 8, grid=8)
    except NotImplementedError as error:
        limit = re.search(rf"has {size} bytes, but .* binds at most (\d+)", str(error))
        assert limit and int(limit[1]) < size
    else:
        assert out.tolist() == [6] * 8


@vulkan
@pytest.mark.parametrize(
    ("declaration", "statement", "message"),
    [
        ("layout(local_size_x = 1024, local_size_y = 64) in;", "", r"\(1024, 64, 1\) is too large"),
        ("shared float s[1 << 20];", "s[1] = 0;", "needs 4194304 bytes of local memory, but"),
        ("shared bool s[30000];", "s[1] = true;", "needs 120000 bytes of local memory"),
        ("shared vec3 s[9000];", "s[1].x = 0;", "needs 144000 bytes of local memory"),
        ("shared struct { vec4 v; int i; } s[9000];", "s[1].i = 0;", "needs 288000 bytes of"),
        ("layout(push_constant) uniform P { int p[999]; };", "", "3996 bytes of push constants"),
        ("layout(push_constant) uniform P { mat2 m; };", "", "the push constant 'm' is not"),
        ("layout(set = 40, binding = 0) buffer B { int b; };", "", "41 descriptor sets, but"),
        ("layout(binding = 2) uniform sampler2D image;", "", "binding 2 is an image"),
    ],
)
def test_shaders_that_cannot_run(device, declaration, statement, message):
    kernel = sw.native_kernel(spirv=glsl(f"{declaration} void main() {{ {statement} }}"))
    with pytest.raises(NotImplementedError, match=message):
        kernel(zeros(1, device), grid=1)


@pytest.mark.parametrize(
    ("constants", "error", "message"),
    [
        ({"M": 1}, ValueError, r"constant M is not in the module, which has 3 \(N\)"),
        ({3: 1.5}, TypeError, "constant 3 must be uint32, not a float"),
        ({"N": -1}, OverflowError, "is -1, which does not fit uint32"),
        ({"N": "1"}, TypeError, "must be a real number"),
        ({1.5: 1}, TypeError, "must be a string or an int64"),
    ],
)
def test_bad_specialisation_constants(constants, error, message):
    module = glsl("layout(constant_id = 3) const uint N = 1;" + AXPY_GLSL.replace("< n", "< N"))
    with pytest.raises(error, match=message):
        sw.native_kernel(spirv=module, constants=constants)


# ---- OpenCL C and the Kernel flavour ----


@opencl
def test_opencl_argument_kinds(device):
    source = """
    typedef struct { float weight; int count; } Item;
    __attribute__((reqd_work_group_size(2, 2, 1)))
    kernel void mix_up(constant Item* item, char a, global float4* out, local float* tile,
                       unsigned short b, global const unsigned int* x, long c) {
      size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
      size_t mine = get_local_id(1) * 2 + get_local_id(0);
      tile[mine] = x[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = (float4)(tile[mine ^ 1], a + b, c >> 32, item->weight * item->count);
    }
    kernel void by_value(float4 v) {}
    """
    kernel = sw.native_kernel(opencl_c=source, entry="mix_up")
    item = upload(np.array([(1.5, 2)], "f4,i4").view(np.uint8), device)
    x, out = upload(np.arange(8, dtype=np.uint32), device), zeros((8, 4), device)
    kernel(item, -5, out, 16, 65535, x, -(2**40), grid=(4, 2))
    assert_same(out, np.float32([[i ^ 1, 65530, -256, 3] for i in range(8)]))
    with pytest.raises(TypeError, match="array of uint32, not of float32"):
        kernel(item, 0, out, 16, 0, out, 0, grid=(4, 2))
    with pytest.raises(ValueError, match=r"\('out'\) (is not aligned to the 16|begins 4) bytes"):
        kernel(item, 0, zeros(33, device)[1:], 16, 0, x, 0, grid=(4, 2))
    with pytest.raises(ValueError, match=r"\('tile'\) asks for 1073741824 bytes of local memory"):
        kernel(item, 0, out, 2**30, 0, x, 0, grid=(4, 2))
    with pytest.raises(NotImplementedError, match="'v' has the type float4"):
        sw.native_kernel(opencl_c=source, entry="by_value")(out, grid=1)
    with pytest.raises(ValueError, match=r"name one of the kernels as the entry: .*mix_up"):
        sw.native_kernel(opencl_c=source)(out, grid=1)


@opencl
def test_opencl_takes_several_views_of_one_array(device):
    source = """
    kernel void views(global int* low, global int* high, global int* same) {
      size_t i = get_global_id(0);
      int old = low[i];
      low[i] = high[i];
      high[i] = old;
      same[i] += 1000;
    }
    """
    values = np.arange(512, dtype=np.int32)
    x = upload(values, device)
    sw.native_kernel(opencl_c=source)(x[:256], x[256:], x[256:], grid=256)
    assert_same(x, np.concatenate([values[256:], values[:256] + 1000]))


@opencl
def test_opencl_reads_bools_as_bytes(device):
    source = "kernel void f(global const uchar* x, global uchar* y) { y[1] = x[0] + 2 * x[2]; }"
    kernel, out = sw.native_kernel(opencl_c=source), zeros(2, device, sw.uint8)
    mask = upload(np.array([False, False, True]), device)
    kernel(mask, out, grid=1)
    assert out.tolist() == [0, 2]
    with pytest.raises(TypeError, match=r"\('y'\) must be an array of uint8, not of bool"):
        kernel(mask, mask, grid=1)


@opencl
def test_opencl_constant_memory_is_within_the_limits(device):
    source = "kernel void f(global int* y, constant int* c) { y[0] = c[3]; }"
    kernel, out = sw.native_kernel(opencl_c=source), zeros(1, device, sw.int32)
    large = sw.Buffer(2**26, device).view(sw.int32, (2**24,))
    large[:4] = 7
    kernel(out, large[:4], grid=1)
    assert out.tolist() == [7]
    with pytest.raises(NotImplementedError, match=rf"has {2**26} bytes, but .* binds at most"):
        kernel(out, large, grid=1)
    pointers = ", ".join(f"constant int* c{i}" for i in range(481))
    with pytest.raises(NotImplementedError, match="has 481 constant pointers, but the device"):
        sw.native_kernel(opencl_c=f"kernel void f({pointers}) {{}}")(out, grid=1)


@opencl
def test_opencl_errors_have_the_build_log(device):
    x = zeros(8, device)
    with pytest.raises(ValueError, match=r"(?s)did not build.*:3:.*oops"):
        sw.native_kernel(opencl_c=AXPY_OPENCL.replace("(0)", "(oops)"))(x, grid=1)
    with pytest.raises(ValueError, match="has no kernel 'saxpy', only axpy"):
        sw.native_kernel(opencl_c=AXPY_OPENCL, entry="saxpy")(x, grid=1)


@pytest.mark.drivers("level-zero")
def test_kernel_flavour_with_local_memory_and_a_specialisation_constant(device):
    source = f"""{KERNEL_HEAD}
    OpEntryPoint Kernel %main "swap" %ids; OpExecutionMode %main LocalSize 2 1 1
    OpDecorate %bias SpecId 4
    {KERNEL_TYPES}
    %locals = OpTypePointer Workgroup %int; %type = OpTypeFunction %void %locals %ints
    %one = OpConstant %long 1; %group = OpConstant %int 2; %fence = OpConstant %int 272
    %bias = OpSpecConstant %int 0
    %main = OpFunction %void None %type
    %tile = OpFunctionParameter %locals; %x = OpFunctionParameter %ints
    %start = OpLabel; %id = OpLoad %long3 %ids; %i = OpCompositeExtract %long %id 0
    %me = OpBitwiseAnd %long %i %one; %you = OpBitwiseXor %long %me %one
    %mine = OpPtrAccessChain %locals %tile %me; %yours = OpPtrAccessChain %locals %tile %you
    %place = OpPtrAccessChain %ints %x %i; %old = OpLoad %int %place; OpStore %mine %old
    OpControlBarrier %group %group %fence
    %other = OpLoad %int %yours; %new = OpIAdd %int %other %bias; OpStore %place %new
    OpReturn; OpFunctionEnd
    """
    kernel = sw.native_kernel(spirv=[assemble(source, "1.2")], constants={4: -10})
    x = upload(np.int32([1, 2, 3, 4]), device)
    kernel(8, x, grid=4)
    assert_same(x, np.int32([-8, -9, -6, -7]))
    y = upload(np.int32([1, 2, 3, 4]), device)
    pickle.loads(pickle.dumps(kernel))(8, y, grid=4)
    assert_same(y, np.int32([-8, -9, -6, -7]))
    with pytest.raises(TypeError, match="array of int32 or uint32, not of int64"):
        kernel(8, zeros(4, device, sw.int64), grid=4)


def test_the_entry_is_chosen_by_name():
    modules = [assemble(AXPY_KERNEL), assemble(AXPY_KERNEL.replace('"axpy"', '"other"'))]
    assert sw.native_kernel(spirv=modules, entry="other").__name__ == "other"
    for entry in (None, "main"):
        with pytest.raises(ValueError, match="one of the entry points: axpy, other"):
            sw.native_kernel(spirv=modules, entry=entry)
