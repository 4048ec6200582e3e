#include "ops/cuda/strip.cuh"

namespace reelflow::ops::cuda {
namespace {

struct Normalised {
  Lane values;
  float reciprocal_deviation;
};

// The mean is taken out before squaring: residual streams have large outliers.
template <typename Value>
__device__ Normalised normalise(const Strip<Value>& strip, const Lane& x, float epsilon) {
  const float mean = row_means(total([&](int i) { return x[i]; }), 0, strip.width).x;
  const Lane centred = each([&](int i) { return strip.live() ? x[i] - mean : 0; });
  const float variance = row_means(total([&](int i) { return centred[i] * centred[i]; }), 0, strip.width).x;
  const float reciprocal = rsqrtf(variance + epsilon);
  return {each([&](int i) { return centred[i] * reciprocal; }), reciprocal};
}

template <typename Value>
__global__ void __launch_bounds__(kWidestRow / kLane)
    norm_kernel(Grid grid, Norm in, Table shifts, void* out) {
  const Strip<Value> strip(grid);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const int row = row_of(in.gain, token);
    const Lane x = strip.read(in.x, token);
    const Lane gain = strip.read(in.gain, row);
    const Lane shift = strip.read(shifts, row);
    const Lane normed = normalise(strip, x, in.epsilon).values;
    strip.write(out, token, each([&](int i) { return normed[i] * (in.gain_offset + gain[i]) + shift[i]; }));
  }
}

template <typename Value>
__global__ void __launch_bounds__(kWidestRow / kLane)
    norm_backward_kernel(Grid grid, Input grads, Norm in, GradientOutputs out) {
  const Strip<Value> strip(grid);
  ColumnSum gain_gradient(out.factor, strip);
  ColumnSum shift_gradient(out.offset, strip);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const int row = row_of(in.gain, token);
    const Lane grad = strip.read(grads, token);
    const Normalised normed = normalise(strip, strip.read(in.x, token), in.epsilon);
    gain_gradient.add(row, [&](int i) { return grad[i] * normed.values[i]; });
    shift_gradient.add(row, [&](int i) { return grad[i]; });

    const Lane gain = strip.read(in.gain, row);
    const Lane scaled = each([&](int i) { return grad[i] * (in.gain_offset + gain[i]); });
    const float2 means = row_means(total([&](int i) { return scaled[i]; }),
                                   total([&](int i) { return scaled[i] * normed.values[i]; }), strip.width);
    strip.write(out.input, token, each([&](int i) {
                  return (scaled[i] - means.x - normed.values[i] * means.y) * normed.reciprocal_deviation;
                }));
  }
}

}  // namespace

cudaError_t norm(const Launch& launch, const Norm& in, const Table& shift, void* out) {
  const auto kernel = launch.bf16 ? norm_kernel<__nv_bfloat16> : norm_kernel<float>;
  return start_strips(kernel, launch, Span::kWholeRow, false, in, shift, out);
}

cudaError_t norm_backward(const Launch& launch, const Input& grad, const Norm& in,
                          const GradientOutputs& out) {
  const auto kernel = launch.bf16 ? norm_backward_kernel<__nv_bfloat16> : norm_backward_kernel<float>;
  return start_strips(kernel, launch, Span::kWholeRow, out.factor != nullptr, grad, in, out);
}

}  // namespace reelflow::ops::cuda
