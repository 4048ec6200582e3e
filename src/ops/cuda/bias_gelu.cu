#include "ops/cuda/strip.cuh"

namespace reelflow::ops::cuda {
namespace {

// (1 + tanh(u)) / 2 is sigmoid(2u), so GELU is x * sigmoid(x * (kLinear + kCubic * x^2)).
constexpr float kLinear = 1.5957691216F;  // 2 sqrt(2 / pi)
constexpr float kCubic = kLinear * 0.044715F;

// A huge denominator gives 0, which is the limit.
__device__ float gelu_gate(float x) { return __fdividef(1, 1 + __expf(-x * (kLinear + kCubic * x * x))); }

__device__ float gelu_slope(float x) {
  const float gate = gelu_gate(x);
  return gate + gate * (1 - gate) * x * (kLinear + 3 * kCubic * x * x);
}

template <typename Value>
__global__ void bias_gelu_kernel(Grid grid, Input xs, const float* biases, void* out) {
  const Strip<Value> strip(grid);
  const Lane bias = strip.read(biases);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const Lane x = strip.read(xs, token);
    strip.write(out, token, each([&](int i) { return (x[i] + bias[i]) * gelu_gate(x[i] + bias[i]); }));
  }
}

template <typename Value>
__global__ void bias_gelu_backward_kernel(Grid grid, Input grads, Input xs, const float* biases,
                                          GradientOutputs out) {
  const Strip<Value> strip(grid);
  const Lane bias = strip.read(biases);
  ColumnSum bias_gradient(out.offset, strip);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const Lane x = strip.read(xs, token);
    const Lane grad = strip.read(grads, token);
    const Lane input_gradient = each([&](int i) { return grad[i] * gelu_slope(x[i] + bias[i]); });
    bias_gradient.add(0, [&](int i) { return input_gradient[i]; });
    strip.write(out.input, token, input_gradient);
  }
}

}  // namespace

cudaError_t bias_gelu(const Launch& launch, const Input& x, const float* bias, void* out) {
  const auto kernel = launch.bf16 ? bias_gelu_kernel<__nv_bfloat16> : bias_gelu_kernel<float>;
  return start_strips(kernel, launch, Span::kAnyColumns, false, x, bias, out);
}

cudaError_t bias_gelu_backward(const Launch& launch, const Input& grad, const Input& x, const float* bias,
                               const GradientOutputs& out) {
  const auto kernel =
      launch.bf16 ? bias_gelu_backward_kernel<__nv_bfloat16> : bias_gelu_backward_kernel<float>;
  return start_strips(kernel, launch, Span::kAnyColumns, out.offset != nullptr, grad, x, bias, out);
}

}  // namespace reelflow::ops::cuda
