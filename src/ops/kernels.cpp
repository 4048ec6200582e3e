#include "ops/kernels.h"

#include <c10/cuda/CUDAStream.h>

#include <atomic>

#include "ops/cuda/fused_kernels.h"

namespace reelflow::ops {
namespace {

std::atomic<bool> fused_wanted = false;

const Kernels* fused_kernels() {
#ifdef REELFLOW_CUDA_KERNELS
  static const cuda::FusedKernels kKernels([] { return c10::cuda::getCurrentCUDAStream().stream(); });
  return &kKernels;
#else
  return nullptr;
#endif
}

}  // namespace

bool fused_kernels_built() { return fused_kernels() != nullptr; }

void use_fused_kernels(bool use) { fused_wanted = use && fused_kernels_built(); }

bool using_fused_kernels() { return fused_wanted; }

const Kernels& kernels_for(const at::Tensor& tensor, int64_t reduced_width) {
  const bool fits = tensor.size(-1) % cuda::kLane == 0 && reduced_width <= cuda::kWidestRow;
  return fused_wanted && tensor.is_cuda() && fits ? *fused_kernels() : twin_kernels();
}

}  // namespace reelflow::ops
