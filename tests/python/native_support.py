"""Makes the code of native kernels, with glslang and spirv-as."""

import functools
import subprocess
import tempfile
from pathlib import Path

import stridewise as sw

LIBRARY = Path(sw.__file__).parents[2] / "tests/native_kernels.so"


def translate(command, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.comp").write_text(source, encoding="utf-8")
        arguments = [*command, "in.comp", "-o", "out.spv"]
        result = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        return Path(folder, "out.spv").read_bytes()


@functools.cache
def glsl(source, *options, version="1.0"):
    command = ["glslang", "-V", "--target-env", f"spirv{version}", *options]
    return translate(command, "#version 460\n" + source)


@functools.cache
def assemble(source, version="1.0"):
    """Instructions may be separated by semicolons."""
    return translate(["spirv-as", "--target-env", f"spv{version}"], source.replace(";", "\n"))


def spirv_version(device):
    return device.properties["spirv_version"]


# On every driver: out[i] += a * x[i], for i below n.
AXPY_SIGNATURE = "const float32* x, float32* out, float32 a, int32 n"
AXPY_GLSL = """
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Out { float y[]; };
layout(push_constant) uniform Numbers { float a; int n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) y[i] += a * x[i];
}
"""
AXPY_OPENCL = """
kernel void axpy(global const float* x, global float* out, float a, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] += a * x[i];
}
"""
KERNEL_HEAD = """
OpCapability Addresses; OpCapability Kernel; OpCapability Int64; OpCapability Linkage
OpMemoryModel Physical64 OpenCL
"""
KERNEL_TYPES = """
OpDecorate %ids BuiltIn GlobalInvocationId; OpDecorate %ids Constant
OpDecorate %ids LinkageAttributes "__spirv_BuiltInGlobalInvocationId" Import
%void = OpTypeVoid; %bool = OpTypeBool; %int = OpTypeInt 32 0; %long = OpTypeInt 64 0
%float = OpTypeFloat 32; %long3 = OpTypeVector %long 3; %input = OpTypePointer Input %long3
%ints = OpTypePointer CrossWorkgroup %int; %floats = OpTypePointer CrossWorkgroup %float
%ids = OpVariable %input Input
"""
AXPY_KERNEL = f"""{KERNEL_HEAD}
OpEntryPoint Kernel %main "axpy" %ids
OpName %x "x"; OpDecorate %x FuncParamAttr NoWrite
{KERNEL_TYPES}
%type = OpTypeFunction %void %floats %floats %float %int
%main = OpFunction %void None %type
%x = OpFunctionParameter %floats; %out = OpFunctionParameter %floats
%a = OpFunctionParameter %float; %n = OpFunctionParameter %int
%start = OpLabel; %id = OpLoad %long3 %ids; %i = OpCompositeExtract %long %id 0
%end = OpSConvert %long %n; %inside = OpSLessThan %bool %i %end
OpBranchConditional %inside %work %done
%work = OpLabel; %from = OpPtrAccessChain %floats %x %i; %to = OpPtrAccessChain %floats %out %i
%value = OpLoad %float %from; %old = OpLoad %float %to; %scaled = OpFMul %float %a %value
%new = OpFAdd %float %old %scaled; OpStore %to %new; OpBranch %done
%done = OpLabel; OpReturn; OpFunctionEnd
"""
AXPY_PTX = """
.version 7.0
.target sm_50
.address_size 64
.visible .entry axpy(.param .u64 x, .param .u64 out, .param .f32 a, .param .s32 n) {
  .reg .pred %is_past; .reg .b32 %i, %group, %size, %n, %a, %value, %old; .reg .b64 %from, %to;
  mov.u32 %i, %tid.x; mov.u32 %group, %ctaid.x; mov.u32 %size, %ntid.x;
  mad.lo.s32 %i, %group, %size, %i;
  ld.param.s32 %n, [n]; setp.le.s32 %is_past, %n, %i; @%is_past ret;
  ld.param.u64 %from, [x]; mad.wide.s32 %from, %i, 4, %from; ld.global.f32 %value, [%from];
  ld.param.u64 %to, [out]; mad.wide.s32 %to, %i, 4, %to; ld.global.f32 %old, [%to];
  ld.param.f32 %a, [a]; fma.rn.f32 %value, %a, %value, %old; st.global.f32 [%to], %value;
  ret;
}
"""


@functools.cache
def axpy_for(driver):
    if driver == "cuda":
        return sw.native_kernel(ptx=AXPY_PTX, entry="axpy", signature=AXPY_SIGNATURE)
    if driver == "vulkan":
        return sw.native_kernel(spirv=glsl(AXPY_GLSL))
    if driver == "opencl":
        return sw.native_kernel(opencl_c=AXPY_OPENCL)
    if driver == "level-zero":
        return sw.native_kernel(spirv=assemble(AXPY_KERNEL))
    return sw.native_kernel(library=LIBRARY, entry="axpy", signature=AXPY_SIGNATURE)
