#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/stopwatch.h"

namespace reelflow {

// A bar on a terminal, and elsewhere a plain line every few seconds. Both show the time left.
class Progress {
 public:
  enum class Unit { kItems, kBytes };

  Progress(std::string label, int64_t total, int64_t already_done = 0, Unit unit = Unit::kItems);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done, std::string_view detail = {});

 private:
  std::string describe(int64_t done, std::string_view detail, bool with_bar) const;

  std::string label_;
  int64_t total_;
  int64_t already_done_;
  Unit unit_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace reelflow
