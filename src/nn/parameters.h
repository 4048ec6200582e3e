#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "nn/init.h"
#include "nn/safetensors.h"
#include "ops/placement.h"

namespace reelflow::nn {

// One tensor as files name it.
struct Part {
  std::string name;
  std::vector<int64_t> shape;
  Init init;
  bool is_adapter = false;
};

// A handle on one or more parts that lie end to end, such as Q, K and V. Ops read it when they run and add
// to its gradient; autograd never sees it.
struct Weight {
  std::vector<Part> parts;
  std::vector<int64_t> shape;
  int64_t offset = 0;  // In its buffer.
  at::Tensor value;
  at::Tensor gradient;  // fp32; undefined unless the weight is being trained.

  bool trained() const { return gradient.defined(); }
  // For small fp32 weights: the value as an activation, whose gradient comes back here.
  at::Tensor use() const;
};

// The weights of one block that share a type and are all trained or all frozen, in one flat tensor.
struct Buffer {
  // Weights start at multiples of this many values, as tensor cores like. The gaps stay zero.
  static constexpr int64_t kAlignment = 128;

  int64_t block = 0;
  at::ScalarType dtype = at::kFloat;
  bool trained = false;
  std::vector<Weight*> weights;
  int64_t size = 0;
  at::Tensor value;
  at::Tensor master;  // fp32, if trained. It is `value` itself where that is fp32.
  at::Tensor gradient;
};

struct Adapters {
  int64_t rank = 0;  // 0 for none. With adapters, all other weights are frozen.
  double scale = 1;
};

// A model's weights. It declares them first, so that memory can be planned before any is allocated.
class Parameters {
 public:
  enum class Use { kTraining, kInference };
  enum class Type { kProducts, kFp32 };
  using Source = std::function<at::Tensor(const Part&)>;

  Parameters(const ops::Placement& placement, const Adapters& adapters, Use use);
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  const ops::Placement& placement() const { return placement_; }
  const Adapters& adapters() const { return adapters_; }

  // Weights declared from now on belong to the next block.
  void begin_block() { ++block_; }
  const Weight& declare(std::vector<Part> parts, std::vector<int64_t> shape, Type type);
  const Weight& declare(const Part& part, Type type) { return declare({part}, part.shape, type); }

  int64_t count(bool trained_only) const;
  // Of values, masters and gradients.
  int64_t bytes() const;
  // Allocates the buffers, and fills each part from `source`, whose tensors may be of any type.
  void load(const Source& source);

  const std::vector<Buffer>& buffers() const { return buffers_; }
  std::vector<const Buffer*> trained_buffers() const;

 private:
  ops::Placement placement_;
  Adapters adapters_;
  Use use_;
  int64_t block_ = 0;
  std::deque<Weight> weights_;
  std::vector<Buffer> buffers_;
};

// Views of `flat`, which is laid out like `buffer`, under the parts' names.
NamedTensors name_parts(const Buffer& buffer, const at::Tensor& flat);

}  // namespace reelflow::nn
