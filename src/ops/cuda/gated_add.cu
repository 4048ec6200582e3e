#include "ops/cuda/strip.cuh"

namespace reelflow::ops::cuda {
namespace {

template <typename Value>
__global__ void gated_add_kernel(Grid grid, Input xs, Table gates, Input ys, void* out) {
  const Strip<Value> strip(grid);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const Lane x = strip.read(xs, token);
    const Lane y = strip.read(ys, token);
    const Lane gate = strip.read(gates, row_of(gates, token));
    strip.write(out, token, each([&](int i) { return x[i] + gate[i] * y[i]; }));
  }
}

template <typename Value>
__global__ void gated_add_backward_kernel(Grid grid, Input grads, Table gates, Input ys,
                                          GradientOutputs out) {
  const Strip<Value> strip(grid);
  ColumnSum gate_gradient(out.factor, strip);
  for (int64_t token = strip.first; token < strip.end; ++token) {
    const int row = row_of(gates, token);
    const Lane grad = strip.read(grads, token);
    const Lane y = out.factor != nullptr ? strip.read(ys, token) : Lane{};
    const Lane gate = strip.read(gates, row);
    gate_gradient.add(row, [&](int i) { return grad[i] * y[i]; });
    strip.write(out.input, token, each([&](int i) { return grad[i] * gate[i]; }));
  }
}

}  // namespace

cudaError_t gated_add(const Launch& launch, const Input& x, const Table& gate, const Input& y, void* out) {
  const auto kernel = launch.bf16 ? gated_add_kernel<__nv_bfloat16> : gated_add_kernel<float>;
  return start_strips(kernel, launch, Span::kAnyColumns, false, x, gate, y, out);
}

cudaError_t gated_add_backward(const Launch& launch, const Input& grad, const Table& gate, const Input& y,
                               const GradientOutputs& out) {
  const auto kernel =
      launch.bf16 ? gated_add_backward_kernel<__nv_bfloat16> : gated_add_backward_kernel<float>;
  return start_strips(kernel, launch, Span::kAnyColumns, out.factor != nullptr, grad, gate, y, out);
}

}  // namespace reelflow::ops::cuda
