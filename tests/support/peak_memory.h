#pragma once

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <functional>
#include <map>
#include <mutex>

namespace reelflow {

class CountingAllocator final : public c10::Allocator {
 public:
  static inline int64_t live = 0;
  static inline int64_t peak = 0;

  c10::DataPtr allocate(size_t bytes) override {
    void* data = c10::alloc_cpu(bytes);
    const std::scoped_lock lock(mutex_);
    peak = std::max(peak, live += sizes_[data] = static_cast<int64_t>(bytes));
    return {data, data, release, c10::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  static void release(void* data) {
    const std::scoped_lock lock(mutex_);
    live -= sizes_[data];
    c10::free_cpu(data);
  }

  static inline std::mutex mutex_;
  static inline std::map<void*, int64_t> sizes_;
};

// The most bytes that tensors made by `work` held on the host at once.
inline int64_t peak_tensor_bytes(const std::function<void()>& work) {
  static CountingAllocator counting;
  c10::Allocator* usual = c10::GetCPUAllocator();
  const int64_t before = CountingAllocator::peak = CountingAllocator::live;
  c10::SetCPUAllocator(&counting);
  work();
  c10::SetCPUAllocator(usual);
  return CountingAllocator::peak - before;
}

}  // namespace reelflow
