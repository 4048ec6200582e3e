#include "ops/device.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/AllocatorConfig.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/host_memory.h"
#include "ops/kernels.h"

extern "C" void omp_set_num_threads(int) noexcept;

namespace reelflow::ops {
namespace {

namespace fs = std::filesystem;

constexpr int kAmpere = 8;
// For cuBLAS and cuDNN workspaces, lazily loaded kernels, and the allocator's rounding.
constexpr int64_t kGpuReserve = int64_t{1536} << 20;
constexpr double kCpuShare = 0.85;

std::string first_word(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

// True even with no driver, or in a container that was not given the GPU.
bool nvidia_gpu_on_bus() {
  std::error_code no_bus;
  for (const auto& device : fs::directory_iterator("/sys/bus/pci/devices", no_bus)) {
    const bool displays = first_word(device.path() / "class").starts_with("0x03");
    if (displays && first_word(device.path() / "vendor") == "0x10de") return true;
  }
  return false;
}

cudaDeviceProp gpu_properties() {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
  return properties;
}

// By default the C library hands each freed activation back to the kernel, and the next one faults it in
// again.
void ready_cpu() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
}

void ready_gpu(const Placement& placement) {
  // Clips of many sizes would fragment fixed segments.
  if (std::getenv("PYTORCH_ALLOC_CONF") == nullptr && std::getenv("PYTORCH_CUDA_ALLOC_CONF") == nullptr) {
    c10::CachingAllocator::setAllocatorSettings("expandable_segments:True");
  }
  at::globalContext().lazyInitDevice(c10::kCUDA);
  at::globalContext().setAllowTF32CuDNN(placement.dtype != at::kFloat);
}

}  // namespace

GpuStatus probe_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-'))
    return {false, "CUDA_VISIBLE_DEVICES hides all GPUs"};

  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    const bool old_driver = driver > 0 && status == cudaErrorInsufficientDriver;
    return {old_driver || nvidia_gpu_on_bus(),
            driver > 0 ? cudaGetErrorString(status) : "no NVIDIA driver is loaded"};
  }
  const cudaDeviceProp gpu = gpu_properties();
  if (gpu.major < kAmpere) return {true, fmt::format("the {} is older than Ampere", gpu.name)};
  const cudaError_t status = cudaSetDevice(0);
  return {true, status == cudaSuccess ? "" : cudaGetErrorString(status)};
}

bool should_use_gpu(recipe::Device wanted, const GpuStatus& gpu) {
  if (wanted == recipe::Device::kCpu || (wanted == recipe::Device::kAuto && !gpu.present)) return false;
  if (gpu.fault.empty()) return true;
  throw UserError(
      {.subject = "device",
       .cause = fmt::format("{}: {}", gpu.present ? "a GPU is present but unusable" : "there is no GPU",
                            gpu.fault),
       .remedy = "use an Ampere or newer GPU with driver 580 or newer, or add device=cpu"});
}

Placement open_device(const recipe::Recipe& recipe) {
  at::init_num_threads();
  const bool gpu = recipe.device != recipe::Device::kCpu && should_use_gpu(recipe.device, probe_gpu());
  const bool bf16 =
      recipe.precision == recipe::Precision::kAuto ? gpu : recipe.precision == recipe::Precision::kBf16;
  const Placement placement = {gpu ? c10::Device(c10::kCUDA, 0) : c10::kCPU,
                               bf16 ? at::kBFloat16 : at::kFloat};

  // `auto` stays with the twins for as long as the fused kernels have not run on a real GPU.
  const bool fused = recipe.kernels == recipe::Kernels::kFused;
  if (fused && !(gpu && fused_kernels_built())) {
    throw UserError({"kernels", gpu ? "this build has no fused kernels" : "the fused kernels need a GPU",
                     "leave kernels at auto"});
  }
  use_fused_kernels(fused);
  gpu ? ready_gpu(placement) : ready_cpu();
  return placement;
}

std::string device_name(c10::Device device) { return device.is_cuda() ? gpu_properties().name : "cpu"; }

std::string describe(const Placement& placement) {
  const bool bf16 = placement.dtype == at::kBFloat16;
  const bool gpu = placement.device.is_cuda();
  return fmt::format(
      "{}, {}, {} kernels, {} attention",
      gpu ? device_name(placement.device) : fmt::format("cpu ({} threads)", at::get_num_threads()),
      bf16 ? "bf16" : "fp32", using_fused_kernels() ? "fused" : "aten", gpu && bf16 ? "cuDNN" : "LibTorch");
}

int64_t usable_memory(c10::Device device, const std::optional<recipe::Bytes>& limit) {
  if (!device.is_cuda())
    return limit ? limit->count : static_cast<int64_t>(kCpuShare * static_cast<double>(host_memory().total));
  c10::cuda::CUDACachingAllocator::emptyCache();
  size_t free = 0;
  size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  if (limit) free = std::min<size_t>(free, limit->count);
  return std::max<int64_t>(static_cast<int64_t>(free - free / 50) - kGpuReserve, 0);
}

int64_t best_pack_tokens(c10::Device device) { return device.is_cuda() ? 65536 : 4096; }

void synchronize(c10::Device device) {
  if (device.is_cuda()) c10::cuda::device_synchronize();
}

int64_t take_gpu_peak() {
  const int64_t peak = c10::cuda::CUDACachingAllocator::getDeviceStats(0).allocated_bytes[0].peak;
  c10::cuda::CUDACachingAllocator::resetPeakStats(0);
  return peak;
}

void work_on_one_core() {
  // LibTorch sets a thread's count on first use, so that must come first. at::set_num_threads would
  // change it for every thread.
  at::internal::lazy_init_num_threads();
  at::get_num_threads();
  omp_set_num_threads(1);
}

}  // namespace reelflow::ops
