#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <utility>

#include "base/error.h"

namespace reelflow {

// Computes produce(first) .. produce(end - 1) on other threads, up to `depth` of them ahead of the
// reader, and hands them over in order. An exception surfaces in the next() that it belongs to.
template <typename Result>
class Lookahead {
 public:
  Lookahead(int64_t first, int64_t end, int64_t depth, std::function<Result(int64_t)> produce)
      : produce_(std::move(produce)), upcoming_(first), end_(end) {
    while (std::ssize(pending_) < depth && upcoming_ < end_) start_one();
  }
  Lookahead(const Lookahead&) = delete;
  Lookahead& operator=(const Lookahead&) = delete;

  Result next() {
    require(!pending_.empty(), "a lookahead is not read past its end");
    std::future<Result> oldest = std::move(pending_.front());
    pending_.pop_front();
    oldest.wait();
    if (upcoming_ < end_) start_one();
    return oldest.get();
  }

 private:
  void start_one() { pending_.push_back(std::async(std::launch::async, std::cref(produce_), upcoming_++)); }

  std::function<Result(int64_t)> produce_;
  int64_t upcoming_;
  int64_t end_;
  std::deque<std::future<Result>> pending_;  // Last, so that its threads end before the rest goes.
};

}  // namespace reelflow
