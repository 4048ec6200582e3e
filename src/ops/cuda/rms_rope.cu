#include "ops/cuda/strip.cuh"

namespace reelflow::ops::cuda {
namespace {

// Turns adjacent pairs by the token's angles; `direction` -1 turns them back. A lane lies within one head.
__device__ Lane rotate(const Lane& x, const Rms& in, int64_t token, int column, float direction) {
  if (in.rope == nullptr) return x;
  const Lane turn = load(in.rope + token * in.head + column % in.head);
  return each([&](int i) {
    const float sine = direction * turn[i | 1];
    return x[i] * turn[i & ~1] + x[i ^ 1] * (i % 2 == 0 ? -sine : sine);
  });
}

template <typename Value>
__global__ void __launch_bounds__(kWidestRow / kLane) rms_rope_kernel(Grid grid, Rms in, void* out) {
  const Strip<Value> strip(grid);
  const Lane gain = strip.read(in.gain);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const Lane x = strip.read(in.x, token);
    const Lane turned = rotate(each([&](int i) { return x[i] * gain[i]; }), in, token, strip.column, 1);
    const float square = row_means(total([&](int i) { return x[i] * x[i]; }), 0, strip.width).x;
    const float reciprocal = rsqrtf(square + in.epsilon);
    strip.write(out, token, each([&](int i) { return turned[i] * reciprocal; }));
  }
}

template <typename Value>
__global__ void __launch_bounds__(kWidestRow / kLane)
    rms_rope_backward_kernel(Grid grid, Input grads, Rms in, GradientOutputs out) {
  const Strip<Value> strip(grid);
  const Lane gain = strip.read(in.gain);
  ColumnSum gain_gradient(out.factor, strip);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const Lane x = strip.read(in.x, token);
    const Lane grad = rotate(strip.read(grads, token), in, token, strip.column, -1);
    const float2 means = row_means(total([&](int i) { return x[i] * x[i]; }),
                                   total([&](int i) { return grad[i] * gain[i] * x[i]; }), strip.width);
    const float reciprocal = rsqrtf(means.x + in.epsilon);
    const float along = means.y * reciprocal * reciprocal;
    gain_gradient.add(0, [&](int i) { return grad[i] * x[i] * reciprocal; });
    strip.write(out.input, token,
                each([&](int i) { return (grad[i] * gain[i] - x[i] * along) * reciprocal; }));
  }
}

}  // namespace

cudaError_t rms_rope(const Launch& launch, const Rms& in, void* out) {
  const auto kernel = launch.bf16 ? rms_rope_kernel<__nv_bfloat16> : rms_rope_kernel<float>;
  return start_strips(kernel, launch, Span::kWholeRow, false, in, out);
}

cudaError_t rms_rope_backward(const Launch& launch, const Input& grad, const Rms& in,
                              const GradientOutputs& out) {
  const auto kernel = launch.bf16 ? rms_rope_backward_kernel<__nv_bfloat16> : rms_rope_backward_kernel<float>;
  return start_strips(kernel, launch, Span::kWholeRow, out.factor != nullptr, grad, in, out);
}

}  // namespace reelflow::ops::cuda
