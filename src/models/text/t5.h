#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <filesystem>
#include <vector>

#include "nn/weight_source.h"
#include "ops/placement.h"

namespace reelflow::models::text {

struct T5Config {
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t head_width = 0;
  int64_t hidden_width = 0;
  int64_t layers = 0;
  int64_t buckets = 0;
  int64_t farthest = 0;  // Longer distances share the last bucket.
  double epsilon = 0;

  static T5Config read(const std::filesystem::path& path);
};

// The encoder of UMT5: T5 with a table of position biases in every layer.
// The embedding table always stays in the mapped file, and on a CPU so does everything else.
class T5Encoder {
 public:
  T5Encoder(const T5Config& config, nn::WeightSource weights, const ops::Placement& placement);

  // Returns [ids, width] on the host, in the placement's type. A prompt is never padded or batched, so its
  // states cannot depend on another.
  at::Tensor encode(const std::vector<int64_t>& ids) const;

 private:
  struct Layer {
    at::Tensor attention_gain, query, key, value, output, position_bias;
    at::Tensor mlp_gain, gate, up, down;
  };

  at::Tensor normalise(const at::Tensor& x, const at::Tensor& gain) const;
  at::Tensor attend(const Layer& layer, const at::Tensor& x, const at::Tensor& buckets) const;

  T5Config config_;
  ops::Placement placement_;
  at::Tensor embedding_;
  std::vector<Layer> layers_;
  at::Tensor final_gain_;
};

}  // namespace reelflow::models::text
