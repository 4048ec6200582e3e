#pragma once

#include <cstdint>
#include <string>

#include "ops/placement.h"
#include "recipe/recipe.h"

namespace reelflow::ops {

// What can be learnt of the first GPU without using it.
struct GpuStatus {
  bool present = false;  // In the machine, and not hidden by CUDA_VISIBLE_DEVICES.
  std::string fault;     // Why it cannot be used; empty if it can.
};
GpuStatus probe_gpu();

// A GPU that is present but unusable is a UserError: training on the CPU instead would waste days.
bool should_use_gpu(recipe::Device wanted, const GpuStatus& gpu);

// Resolves `device`, `precision` and `kernels`, and readies LibTorch for them.
Placement open_device(const recipe::Recipe& recipe);

std::string device_name(c10::Device device);
// Device, precision and kernels, for the log.
std::string describe(const Placement& placement);

// Bytes that a plan may use: on a GPU what is free now, on a CPU a fixed share of the machine's memory,
// so that the same command always makes the same plan. `limit` can only lower the GPU's.
int64_t usable_memory(c10::Device device, const std::optional<recipe::Bytes>& limit);
// Tokens past which a larger micro-batch is no faster.
int64_t best_pack_tokens(c10::Device device);

void synchronize(c10::Device device);
// The most bytes that tensors held on the GPU since the last call.
int64_t take_gpu_peak();
// Keeps this thread's tensor work off the cores that the training thread is using.
void work_on_one_core();

}  // namespace reelflow::ops
