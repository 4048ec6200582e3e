#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nn/parameters.h"

namespace reelflow::nn {

// A module's LoRA pair is named with these endings. The update is scale * up * down.
inline constexpr const char* kLoraDown = ".lora_A.weight";
inline constexpr const char* kLoraUp = ".lora_B.weight";

struct LinearShape {
  std::vector<std::string> modules;  // Several share one product, and their outputs lie side by side.
  int64_t inputs = 0;
  int64_t outputs = 0;              // Of each module.
  std::optional<Init> init;         // Xavier if not given.
  std::vector<int64_t> file_shape;  // Of the matrix, where files do not hold it as [outputs, inputs].
  bool adapted = false;             // Takes a LoRA pair for each module, if the run has adapters.
  bool gelu = false;                // Followed by GELU, in one pass with the bias.
  Parameters::Type type = Parameters::Type::kProducts;
};

// x W^T + b on [tokens, inputs]. Gradients of W, b and the adapters go straight into their fp32 buffers.
class Linear {
 public:
  Linear(Parameters& parameters, const LinearShape& shape);

  at::Tensor operator()(const at::Tensor& x) const;

 private:
  // `narrow` is the input after the adapters' down projections; undefined without adapters.
  at::Tensor forward(const at::Tensor& x, const at::Tensor& narrow) const;
  at::Tensor backward(const at::Tensor& grad, const at::Tensor& x, const at::Tensor& narrow,
                      bool to_input) const;

  const Weight* matrix_;
  const Weight* bias_;
  const Weight* down_ = nullptr;
  const Weight* up_ = nullptr;
  int64_t modules_;
  double scale_;
  bool gelu_;
};

}  // namespace reelflow::nn
