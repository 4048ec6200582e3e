#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <bit>
#include <cmath>
#include <functional>

// Just enough of CUDA to run our kernels' own source on the host. It checks their arithmetic, indexing and
// barriers; it cannot check what only a GPU does: limits, timing, and races between thread blocks.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)
#define cudaLaunchKernelEx launch_on_host

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;

void __syncthreads();
float __shfl_xor_sync(unsigned mask, float value, int distance);

inline void atomicAdd(float* to, float value) { *to += value; }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __fdividef(float a, float b) { return a / b; }
inline float rsqrtf(float x) noexcept { return 1 / std::sqrt(x); }
#define __expf expf
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// Each warp runs as far as it can before the next starts, so a missing barrier gives a wrong result.
cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

template <typename... Parameters, typename... Arguments>
cudaError_t launch_on_host(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                           const Arguments&... arguments) {
  return run_grid(*config, [&] { kernel(arguments...); });
}
