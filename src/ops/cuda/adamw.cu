#include <cmath>

#include "ops/cuda/strip.cuh"

namespace reelflow::ops::cuda {
namespace {

constexpr int kThreads = 256;

// Worked out in double on the host: 1 - 0.999 loses digits in fp32.
struct Coefficients {
  float gradient_scale;
  float mean_share;
  float square_share;
  float kept_weight;
  float step_size;
  float square_correction;
  float epsilon;
  float ema_share;
};

__device__ float towards(float from, float to, float share) { return from + share * (to - from); }

__global__ void adamw_kernel(AdamwArrays arrays, Coefficients c) {
  const int64_t at = (static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x) * kLane;
  if (at >= arrays.count) return;
  Lane gradient = load(arrays.gradient + at);
  Lane mean = load(arrays.mean + at);
  Lane square = load(arrays.square + at);
  Lane master = load(arrays.master + at);

  gradient = each([&](int i) { return gradient[i] * c.gradient_scale; });
  mean = each([&](int i) { return towards(mean[i], gradient[i], c.mean_share); });
  square = each([&](int i) { return towards(square[i], gradient[i] * gradient[i], c.square_share); });
  master = each([&](int i) {
    return master[i] * c.kept_weight -
           c.step_size * mean[i] / (sqrtf(square[i]) * c.square_correction + c.epsilon);
  });

  if (arrays.ema != nullptr) {
    const Lane ema = load(arrays.ema + at);
    store(arrays.ema + at, each([&](int i) { return towards(ema[i], master[i], c.ema_share); }));
  }
  if (arrays.bf16_value != nullptr) store(static_cast<__nv_bfloat16*>(arrays.bf16_value) + at, master);
  store(arrays.master + at, master);
  store(arrays.mean + at, mean);
  store(arrays.square + at, square);
  store(arrays.gradient + at, Lane{});
}

}  // namespace

cudaError_t adamw(const AdamwArrays& arrays, const AdamwStep& step, cudaStream_t stream) {
  const auto number = static_cast<double>(step.number);
  const Coefficients coefficients = {
      .gradient_scale = static_cast<float>(step.gradient_scale),
      .mean_share = static_cast<float>(1 - step.beta1),
      .square_share = static_cast<float>(1 - step.beta2),
      .kept_weight = static_cast<float>(1 - step.rate * step.weight_decay),
      .step_size = static_cast<float>(step.rate / (1 - std::pow(step.beta1, number))),
      .square_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(step.beta2, number))),
      .epsilon = static_cast<float>(step.epsilon),
      .ema_share = static_cast<float>(1 - step.ema_decay)};
  return start(adamw_kernel, dim3(divide_up(arrays.count, kThreads * kLane)), kThreads, stream, arrays,
               coefficients);
}

}  // namespace reelflow::ops::cuda
