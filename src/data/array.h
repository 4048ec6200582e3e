#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace reelflow::data {

// A dense tensor as bytes, for the layers without LibTorch.
struct Array {
  std::vector<int64_t> shape;
  std::string dtype;  // "float32" or "bfloat16".
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // Keeps `bytes` alive.
};

}  // namespace reelflow::data
