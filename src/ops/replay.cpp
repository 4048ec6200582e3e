#include "ops/replay.h"

#include "base/error.h"

namespace reelflow::ops {
namespace {

thread_local Replay* current = nullptr;

}  // namespace

Replay::Scope::Scope(Replay& replay, Pass pass) {
  replay.pass_ = pass;
  current = &replay;
}

Replay::Scope::~Scope() { current = nullptr; }

Tensors Replay::keep(const std::function<Tensors()>& compute) {
  if (current == nullptr) return compute();
  if (current->pass_ == Pass::kRecord) return current->results_.emplace_back(compute());
  require(!current->results_.empty(), "a recomputed block makes the calls that it made at first");
  Tensors recorded = std::move(current->results_.front());
  current->results_.pop_front();
  return recorded;
}

}  // namespace reelflow::ops
