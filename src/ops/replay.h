#pragma once

#include <deque>
#include <functional>

#include "ops/autograd.h"

namespace reelflow::ops {

// Attention's results, carried from a block's first forward pass to the pass that recomputes the rest.
class Replay {
 public:
  enum class Pass { kRecord, kRepeat };

  // While it lives, this thread's calls to keep() go to `replay`.
  class Scope {
   public:
    Scope(Replay& replay, Pass pass);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  // Returns compute(), or on a repeat what the same call returned in the recorded pass.
  static Tensors keep(const std::function<Tensors()>& compute);

 private:
  Pass pass_ = Pass::kRecord;
  std::deque<Tensors> results_;
};

}  // namespace reelflow::ops
