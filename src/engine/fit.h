#pragma once

#include <cstdint>
#include <string>

namespace reelflow::engine {

// Whether a job fits the device, in bytes.
struct Fit {
  int64_t weights = 0;  // With gradients and optimiser state, if there are any.
  int64_t activations = 0;
  int64_t usable = 0;

  bool fits() const { return weights + activations <= usable; }
  std::string describe() const;
  // Throws a UserError about `job` if it does not fit.
  void check(const std::string& job, const std::string& remedy) const;
};

}  // namespace reelflow::engine
