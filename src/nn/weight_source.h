#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nn/safetensors.h"

namespace reelflow::nn {

// Named tensors for a model to take, strictly: a missing, misshapen or unused one is a UserError.
class WeightSource {
 public:
  WeightSource(NamedTensors tensors, std::string origin);
  // Maps the shards of one model.
  explicit WeightSource(const std::vector<std::filesystem::path>& files);

  bool has(const std::string& name) const { return remaining_.contains(name); }
  // The tensor as stored: mapped, read-only, in the file's floating-point type.
  at::Tensor take(const std::string& name, at::IntArrayRef shape);
  // Call after the last take().
  void check_all_taken() const;

 private:
  NamedTensors remaining_;
  std::string origin_;
};

}  // namespace reelflow::nn
