#include "emulated/cuda_on_host.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/error.h"

namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kMostThreads = 1024;

enum class Waiting { kNothing, kWarp, kBlock, kFinished };

struct Thread {
  ucontext_t context{};
  Waiting waiting = Waiting::kNothing;
  float offered = 0;
  std::array<char, 1 << 15> stack{};
};

std::vector<Thread> threads(kMostThreads);
std::array<float, kWarp> shuffled;
ucontext_t scheduler;
const std::function<void()>* body = nullptr;

void wait_for(Waiting what) {
  threads[threadIdx.x].waiting = what;
  swapcontext(&threads[threadIdx.x].context, &scheduler);
}

void run_thread() {
  (*body)();
  wait_for(Waiting::kFinished);
}

// To its next block barrier, or its end.
Waiting run_warp(unsigned first) {
  const auto warp = std::span(threads).subspan(first, kWarp);
  do {
    for (unsigned lane = 0; lane < kWarp; ++lane) shuffled[lane] = warp[lane].offered;
    for (threadIdx.x = first; threadIdx.x < first + kWarp; ++threadIdx.x)
      swapcontext(&scheduler, &threads[threadIdx.x].context);
    reelflow::require(std::ranges::count(warp, warp[0].waiting, &Thread::waiting) == kWarp,
                      "a warp's threads meet at the same barrier");
  } while (warp[0].waiting == Waiting::kWarp);
  return warp[0].waiting;
}

void start_thread(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = thread.stack.data(), .ss_size = thread.stack.size()};
  makecontext(&thread.context, run_thread, 0);
}

void run_block() {
  for (unsigned index = 0; index < blockDim.x; ++index) start_thread(threads[index]);
  for (Waiting reached = Waiting::kBlock; reached == Waiting::kBlock;) {
    reached = run_warp(0);
    for (unsigned first = kWarp; first < blockDim.x; first += kWarp) {
      reelflow::require(run_warp(first) == reached, "a block's warps meet at the same barrier");
    }
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void __syncthreads() { wait_for(Waiting::kBlock); }

float __shfl_xor_sync(unsigned /*mask*/, float value, int distance) {
  threads[threadIdx.x].offered = value;
  wait_for(Waiting::kWarp);
  return shuffled[(threadIdx.x % kWarp) ^ distance];
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  blockDim = config.blockDim;
  if (blockDim.x > kMostThreads || blockDim.x % kWarp != 0 || config.gridDim.x == 0)
    return cudaErrorInvalidConfiguration;
  body = &thread;
  for (blockIdx.y = 0; blockIdx.y < config.gridDim.y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < config.gridDim.x; ++blockIdx.x) run_block();
  }
  return cudaSuccess;
}
