#include "ops/cuda/fused_kernels.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <string>
#include <vector>

#include "base/error.h"

namespace reelflow::ops::cuda {
namespace {

using at::Tensor;

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("a CUDA kernel failed: ") + cudaGetErrorString(status));
}

template <typename Value = void>
Value* pointer(const Tensor& tensor) {
  return tensor.defined() ? static_cast<Value*>(tensor.data_ptr()) : nullptr;
}

// One launch's arguments as the kernels take them. Holds any copy made to align them.
class Call {
 public:
  Call(const Tensor& activation, cudaStream_t stream)
      : launch{activation.size(0), static_cast<int>(activation.size(1)),
               activation.scalar_type() == at::kBFloat16, stream},
        like_(activation) {
    require(launch.bf16 || activation.scalar_type() == at::kFloat, "activations are bf16 or fp32");
  }

  Input input(const Tensor& tensor) {
    if (!tensor.defined()) return {};
    require(tensor.scalar_type() == like_.scalar_type() && tensor.sizes() == like_.sizes(),
            "activations match");
    const Tensor rows = aligned(tensor);
    return {rows.data_ptr(), rows.stride(0)};
  }

  Table table(const Tensor& values, const Tensor& rows) {
    const Tensor table = aligned(values);
    return {table.data_ptr<float>(), table.stride(0), rows.defined() ? rows.data_ptr<int32_t>() : nullptr};
  }

  const float* vector(const Tensor& values) { return table(values.unsqueeze(0), {}).data; }

  Norm norm(const NormInput& in) {
    return {input(in.x), table(in.gain.values, in.gain.rows), in.gain_offset, in.epsilon};
  }

  Rms rms(const RmsInput& in) {
    const int head = in.rope.defined() ? static_cast<int>(2 * in.rope.size(1)) : 0;
    require(head % kLane == 0 && (head == 0 || in.rope.is_contiguous()),
            "heads are whole lanes, with dense angles");
    return {input(in.x), vector(in.gain), pointer<float>(in.rope), head, in.epsilon};
  }

  Tensor output() const { return at::empty(like_.sizes(), like_.options()); }

  Tensor zeros_if(bool wanted, const Tensor& parameter) const {
    return wanted ? at::zeros(parameter.sizes(), like_.options().dtype(at::kFloat)) : Tensor();
  }

  Launch launch;

 private:
  Tensor aligned(const Tensor& matrix) {
    const bool ready = matrix.stride(1) == 1 && matrix.stride(0) % kLane == 0 &&
                       reinterpret_cast<uintptr_t>(matrix.const_data_ptr()) % 16 == 0;
    return ready ? matrix : copies_.emplace_back(matrix.clone(at::MemoryFormat::Contiguous));
  }

  Tensor like_;
  std::vector<Tensor> copies_;
};

GradientOutputs outputs(const Gradients& gradients) {
  return {pointer(gradients.input), pointer<float>(gradients.factor), pointer<float>(gradients.offset)};
}

}  // namespace

Tensor FusedKernels::norm(const NormInput& in, const Tensor& shift) const {
  Call call(in.x, current_stream_());
  Tensor out = call.output();
  check(cuda::norm(call.launch, call.norm(in), call.table(shift, in.gain.rows), pointer(out)));
  return out;
}

Gradients FusedKernels::norm_backward(const Tensor& grad, const NormInput& in, bool parameters) const {
  Call call(in.x, current_stream_());
  Gradients out = {call.output(), call.zeros_if(parameters, in.gain.values),
                   call.zeros_if(parameters, in.gain.values)};
  check(cuda::norm_backward(call.launch, call.input(grad), call.norm(in), outputs(out)));
  return out;
}

Tensor FusedKernels::rms_rope(const RmsInput& in) const {
  Call call(in.x, current_stream_());
  Tensor out = call.output();
  check(cuda::rms_rope(call.launch, call.rms(in), pointer(out)));
  return out;
}

Gradients FusedKernels::rms_rope_backward(const Tensor& grad, const RmsInput& in, bool parameters) const {
  Call call(in.x, current_stream_());
  Gradients out = {.input = call.output(), .factor = call.zeros_if(parameters, in.gain)};
  check(cuda::rms_rope_backward(call.launch, call.input(grad), call.rms(in), outputs(out)));
  return out;
}

Tensor FusedKernels::gated_add(const Tensor& x, const RowTable& gate, const Tensor& y) const {
  Call call(x, current_stream_());
  Tensor out = call.output();
  check(cuda::gated_add(call.launch, call.input(x), call.table(gate.values, gate.rows), call.input(y),
                        pointer(out)));
  return out;
}

Gradients FusedKernels::gated_add_backward(const Tensor& grad, const RowTable& gate, const Tensor& y) const {
  Call call(grad, current_stream_());
  Gradients out = {.input = call.output(), .factor = call.zeros_if(y.defined(), gate.values)};
  check(cuda::gated_add_backward(call.launch, call.input(grad), call.table(gate.values, gate.rows),
                                 call.input(y), outputs(out)));
  return out;
}

Tensor FusedKernels::bias_gelu(const Tensor& x, const Tensor& bias) const {
  Call call(x, current_stream_());
  Tensor out = call.output();
  check(cuda::bias_gelu(call.launch, call.input(x), call.vector(bias), pointer(out)));
  return out;
}

Gradients FusedKernels::bias_gelu_backward(const Tensor& grad, const Tensor& x, const Tensor& bias,
                                           bool parameters) const {
  Call call(x, current_stream_());
  Gradients out = {.input = call.output(), .offset = call.zeros_if(parameters, bias)};
  check(cuda::bias_gelu_backward(call.launch, call.input(grad), call.input(x), call.vector(bias),
                                 outputs(out)));
  return out;
}

void FusedKernels::adamw(const AdamwBuffers& buffers, const AdamwStep& step) const {
  const bool has_copy = !buffers.value.is_same(buffers.master);
  require(!has_copy || buffers.value.scalar_type() == at::kBFloat16, "a working copy of the weights is bf16");
  const AdamwArrays arrays = {.bf16_value = has_copy ? pointer(buffers.value) : nullptr,
                              .master = pointer<float>(buffers.master),
                              .gradient = pointer<float>(buffers.gradient),
                              .mean = pointer<float>(buffers.mean),
                              .square = pointer<float>(buffers.square),
                              .ema = pointer<float>(buffers.ema),
                              .count = buffers.master.numel()};
  check(cuda::adamw(arrays, step, current_stream_()));
}

}  // namespace reelflow::ops::cuda
