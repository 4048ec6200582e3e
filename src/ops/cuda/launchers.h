#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "ops/adamw_step.h"

// The CUDA kernels behind ops/kernels.h, on bare pointers, so that nvcc never reads LibTorch.
namespace reelflow::ops::cuda {

// A thread owns this many adjacent columns. Widths, strides and addresses are multiples of it.
inline constexpr int kLane = 8;
// A norm gives one thread block to a row.
inline constexpr int kWidestRow = 1024 * kLane;

struct Launch {
  int64_t tokens;
  int width;
  bool bf16;  // The activations' type; else fp32.
  cudaStream_t stream;
};

// [tokens, width] activations. Outputs are dense; inputs may be columns of a wider matrix.
struct Input {
  const void* data;
  int64_t stride;
};

// fp32 parameters. Token i takes the row rows[i], or row 0 if `rows` is null.
struct Table {
  const float* data;
  int64_t stride;
  const int32_t* rows;
};

struct Norm {
  Input x;
  Table gain;
  float gain_offset;
  float epsilon;
};

struct Rms {
  Input x;
  const float* gain;
  const float* rope;  // [tokens, head], as cosine and sine in turn; may be null.
  int head;
  float epsilon;
};

// Parameter gradients are dense, start at zero and are added to. Null ones are not computed.
struct GradientOutputs {
  void* input;
  float* factor;
  float* offset;
};

struct AdamwArrays {
  void* bf16_value;  // May be null, as may `ema`.
  float* master;
  float* gradient;
  float* mean;
  float* square;
  float* ema;
  int64_t count;
};

cudaError_t norm(const Launch& launch, const Norm& in, const Table& shift, void* out);
cudaError_t norm_backward(const Launch& launch, const Input& grad, const Norm& in,
                          const GradientOutputs& out);
cudaError_t rms_rope(const Launch& launch, const Rms& in, void* out);
cudaError_t rms_rope_backward(const Launch& launch, const Input& grad, const Rms& in,
                              const GradientOutputs& out);
cudaError_t gated_add(const Launch& launch, const Input& x, const Table& gate, const Input& y, void* out);
cudaError_t gated_add_backward(const Launch& launch, const Input& grad, const Table& gate, const Input& y,
                               const GradientOutputs& out);
cudaError_t bias_gelu(const Launch& launch, const Input& x, const float* bias, void* out);
cudaError_t bias_gelu_backward(const Launch& launch, const Input& grad, const Input& x, const float* bias,
                               const GradientOutputs& out);
cudaError_t adamw(const AdamwArrays& arrays, const AdamwStep& step, cudaStream_t stream);

}  // namespace reelflow::ops::cuda
