#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include "ops/cuda/launchers.h"

// A thread's eight values, in registers as fp32 and in memory as 16-byte accesses.
namespace reelflow::ops::cuda {

struct Lane {
  float values[kLane];

  __device__ float& operator[](int i) { return values[i]; }
  __device__ float operator[](int i) const { return values[i]; }
};

// The lane whose i-th value is value_at(i).
template <typename Function>
__device__ Lane each(Function value_at) {
  Lane lane;
#pragma unroll
  for (int i = 0; i < kLane; ++i) lane[i] = value_at(i);
  return lane;
}

// The sum of value_at(i) over a lane.
template <typename Function>
__device__ float total(Function value_at) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kLane; ++i) sum += value_at(i);
  return sum;
}

__device__ inline Lane load(const float* from) {
  const float4 low = reinterpret_cast<const float4*>(from)[0];
  const float4 high = reinterpret_cast<const float4*>(from)[1];
  return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

__device__ inline Lane load(const __nv_bfloat16* from) {
  const uint4 packed = *reinterpret_cast<const uint4*>(from);
  const unsigned words[] = {packed.x, packed.y, packed.z, packed.w};
  return each(
      [&](int i) { return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xffff0000U); });
}

__device__ inline void store(float* to, const Lane& lane) {
  reinterpret_cast<float4*>(to)[0] = {lane[0], lane[1], lane[2], lane[3]};
  reinterpret_cast<float4*>(to)[1] = {lane[4], lane[5], lane[6], lane[7]};
}

__device__ inline void store(__nv_bfloat16* to, const Lane& lane) {
  const auto word = [&](int i) {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(lane[i], lane[i + 1]);
    return pair.x | static_cast<unsigned>(pair.y) << 16;
  };
  *reinterpret_cast<uint4*>(to) = {word(0), word(2), word(4), word(6)};
}

__device__ inline void add_atomically(float* to, const Lane& lane) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float4*>(to), float4{lane[0], lane[1], lane[2], lane[3]});
  atomicAdd(reinterpret_cast<float4*>(to) + 1, float4{lane[4], lane[5], lane[6], lane[7]});
#else
#pragma unroll
  for (int i = 0; i < kLane; ++i) atomicAdd(to + i, lane[i]);
#endif
}

}  // namespace reelflow::ops::cuda
