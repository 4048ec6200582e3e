#pragma once

#include <algorithm>

#include "ops/cuda/lane.cuh"

// The shape that all the token kernels share. A thread block walks down a run of consecutive tokens, and
// each thread keeps to its own columns: a strip. So parameter gradients add up in registers, and reach
// memory once a run, or when the tokens' row changes.
namespace reelflow::ops::cuda {

inline constexpr int kWarp = 32;

struct Grid {
  int64_t tokens;
  int width;
  int run;
};

// Threads past the last column read zeros and write nothing, but must stay for the block's sums.
template <typename Value>
struct Strip {
  __device__ explicit Strip(const Grid& grid)
      : first(static_cast<int64_t>(blockIdx.x) * grid.run),
        end(first + grid.run < grid.tokens ? first + grid.run : grid.tokens),
        column(static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x) * kLane),
        width(grid.width) {}

  __device__ bool live() const { return column < width; }
  __device__ Lane read(const float* vector) const { return live() ? load(vector + column) : Lane{}; }
  __device__ Lane read(const Table& table, int row) const { return read(table.data + row * table.stride); }
  __device__ Lane read(const Input& input, int64_t token) const {
    return live() ? load(static_cast<const Value*>(input.data) + token * input.stride + column) : Lane{};
  }
  __device__ void write(void* out, int64_t token, const Lane& lane) const {
    if (live()) store(static_cast<Value*>(out) + token * width + column, lane);
  }

  int64_t first;
  int64_t end;
  int column;
  int width;
};

__device__ inline int row_of(const Table& table, int64_t token) {
  return table.rows != nullptr ? table.rows[token] : 0;
}

// A strip's share of a parameter gradient. Does nothing if `table` is null.
class ColumnSum {
 public:
  template <typename Value>
  __device__ ColumnSum(float* table, const Strip<Value>& strip)
      : to_(table != nullptr && strip.live() ? table + strip.column : nullptr), width_(strip.width) {}
  __device__ ~ColumnSum() { flush(); }

  template <typename Function>
  __device__ void add(int row, Function value_at) {
    if (row != row_) flush();
    row_ = row;
    sum_ = each([&](int i) { return sum_[i] + value_at(i); });
  }

 private:
  __device__ void flush() {
    if (to_ != nullptr && row_ >= 0) add_atomically(to_ + static_cast<int64_t>(row_) * width_, sum_);
    sum_ = {};
  }

  float* to_;
  int width_;
  int row_ = -1;
  Lane sum_{};
};

__device__ inline float2 warp_sum(float2 pair) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    pair.x += __shfl_xor_sync(0xffffffffU, pair.x, distance);
    pair.y += __shfl_xor_sync(0xffffffffU, pair.y, distance);
  }
  return pair;
}

// Two sums over the thread block, each divided by `width`. Every thread calls it and gets the result.
__device__ inline float2 row_means(float first, float second, int width) {
  __shared__ float2 of_warp[kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  const float2 own = warp_sum({first, second});
  __syncthreads();  // The previous call's readers are done.
  if (lane == 0) of_warp[threadIdx.x / kWarp] = own;
  __syncthreads();
  const float2 sums = warp_sum(lane < blockDim.x / kWarp ? of_warp[lane] : float2{0, 0});
  const float share = 1.0F / static_cast<float>(width);
  return {sums.x * share, sums.y * share};
}

inline int64_t divide_up(int64_t count, int64_t by) { return (count + by - 1) / by; }

template <typename... Parameters, typename... Arguments>
cudaError_t start(void (*kernel)(Parameters...), dim3 blocks, int threads, cudaStream_t stream,
                  const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = blocks;
  config.blockDim = dim3(threads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

enum class Span { kWholeRow, kAnyColumns };

// `kernel` is the instance for the launch's type. Runs are longer where they end in atomic additions.
template <typename Kernel, typename... Arguments>
cudaError_t start_strips(Kernel kernel, const Launch& launch, Span span, bool sums_columns,
                         const Arguments&... arguments) {
  if (launch.tokens == 0) return cudaSuccess;
  const int64_t lanes = launch.width / kLane;
  const auto threads =
      static_cast<int>(span == Span::kWholeRow ? divide_up(lanes, kWarp) * kWarp : 2 * kWarp);
  const auto run = static_cast<int>(sums_columns ? std::clamp<int64_t>(launch.tokens / 2048, 4, 32)
                                                 : std::clamp<int64_t>(launch.tokens / 8192, 1, 4));
  const dim3 blocks(divide_up(launch.tokens, run), divide_up(lanes, threads));
  return start(kernel, blocks, threads, launch.stream, Grid{launch.tokens, launch.width, run}, arguments...);
}

}  // namespace reelflow::ops::cuda
