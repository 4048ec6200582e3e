#pragma once

#include <cstdint>

namespace reelflow::ops {

struct AdamwStep {
  int64_t number = 1;  // Updates so far, with this one.
  double rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double weight_decay = 0;
  double gradient_scale = 1;  // From clipping.
  double ema_decay = 0;
};

}  // namespace reelflow::ops
