"""The algorithms of examples/kernels as one would write them in CUDA C, run through CuPy."""

import cupy as cp
import numpy as np

NAME = "CuPy raw kernel"
VERSION = cp.__version__

SOURCE = r"""
constexpr int K = 5, CLASSES = 10, LEVELS = 256, COLOURS = 3, TILE = 64, ROWS = 4;

extern "C" __global__ void vote(const float* __restrict__ known, const int* __restrict__ labels,
                                const float* __restrict__ unknown, int* __restrict__ answers,
                                int known_count, int unknown_count, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= unknown_count) return;
  float distances[K];
  int neighbours[K] = {};
  for (int k = 0; k < K; ++k) distances[k] = __int_as_float(0x7f800000);
  for (int j = 0; j < known_count; ++j) {
    const float* a = unknown + i * width;
    const float* b = known + j * width;
    float distance = 0;
    for (int c = 0; c < width; ++c) distance += (a[c] - b[c]) * (a[c] - b[c]);
    if (distance < distances[K - 1]) {
      int k = K - 1;
      for (; k > 0 && distances[k - 1] > distance; --k) {
        distances[k] = distances[k - 1];
        neighbours[k] = neighbours[k - 1];
      }
      distances[k] = distance;
      neighbours[k] = labels[j];
    }
  }
  int votes[CLASSES] = {};
  for (int k = 0; k < K; ++k) ++votes[neighbours[k]];
  int best = 0;
  for (int label = 0; label < CLASSES; ++label) {
    if (votes[label] > votes[best]) best = label;
  }
  answers[i] = best;
}

extern "C" __global__ void count(const unsigned char* __restrict__ pixels, int* counts, int size) {
  __shared__ int own[COLOURS][LEVELS];
  const int lane = threadIdx.x;
  if (lane < LEVELS) {
    for (int c = 0; c < COLOURS; ++c) own[c][lane] = 0;
  }
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + lane; i < size; i += gridDim.x * blockDim.x) {
    for (int c = 0; c < COLOURS; ++c) atomicAdd(&own[c][pixels[i * COLOURS + c]], 1);
  }
  __syncthreads();
  if (lane < LEVELS) {
    for (int c = 0; c < COLOURS; ++c) atomicAdd(&counts[c * LEVELS + lane], own[c][lane]);
  }
}

extern "C" __global__ void move_tile(const float* __restrict__ source, float* __restrict__ target,
                                     int rows, int columns) {
  __shared__ float tile[TILE][TILE + 1];
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;
  for (int turn = 0; turn < TILE; turn += ROWS) {
    const int y = turn + threadIdx.y;
    if (top + y < rows && left + x < columns) tile[y][x] = source[(top + y) * columns + left + x];
  }
  __syncthreads();
  for (int turn = 0; turn < TILE; turn += ROWS) {
    const int y = turn + threadIdx.y;
    if (left + y < columns && top + x < rows) target[(left + y) * rows + top + x] = tile[x][y];
  }
}

extern "C" __global__ void escape(unsigned char* steps, int height, int width, float left,
                                  float top, float pitch) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= height || column >= width) return;
  const float a = left + column * pitch, b = top - row * pitch;
  float x = a, y = b;
  int n = 0;
  for (; n < 255 && x * x + y * y <= 4; ++n) {
    const float next = x * x - y * y + a;
    y = 2 * x * y + b;
    x = next;
  }
  steps[row * width + column] = n;
}
"""
vote, count, move_tile, escape = (
    cp.RawKernel(SOURCE, name) for name in ("vote", "count", "move_tile", "escape")
)

upload, download = cp.asarray, cp.asnumpy


def wait(_: object) -> None:
    cp.cuda.runtime.deviceSynchronize()


def blocks(items: int, each: int) -> int:
    return -(-items // each)


def classify(known: cp.ndarray, labels: cp.ndarray, unknown: cp.ndarray) -> cp.ndarray:
    answers = cp.empty(len(unknown), labels.dtype)
    sizes = map(np.int32, (len(known), *unknown.shape))
    vote((blocks(len(unknown), 256),), (256,), (known, labels, unknown, answers, *sizes))
    return answers


def histogram(picture: cp.ndarray) -> cp.ndarray:
    counts, size = cp.zeros((3, 256), cp.int32), picture.size // 3
    count((blocks(size, 1024 * 64),), (1024,), (picture, counts, np.int32(size)))
    return counts


def transpose(matrix: cp.ndarray) -> cp.ndarray:
    rows, columns = matrix.shape
    result = cp.empty((columns, rows), matrix.dtype)
    arguments = (matrix, result, np.int32(rows), np.int32(columns))
    move_tile((blocks(columns, 64), blocks(rows, 64)), (64, 4), arguments)
    return result


def mandelbrot(height: int, width: int) -> cp.ndarray:
    steps = cp.empty((height, width), cp.uint8)
    pitch = 3 / width
    place = map(np.float32, (-2.2, pitch * height / 2, pitch))
    arguments = (steps, np.int32(height), np.int32(width), *place)
    escape((blocks(width, 32), blocks(height, 8)), (32, 8), arguments)
    return steps
