// The CUDA sources as host code. Their launchers take the place of the compiled ones in this test program.
#include "emulated/cuda_on_host.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "ops/cuda/adamw.cu"
#include "ops/cuda/bias_gelu.cu"
#include "ops/cuda/gated_add.cu"
#include "ops/cuda/norm.cu"
#include "ops/cuda/rms_rope.cu"
// NOLINTEND(bugprone-suspicious-include)
