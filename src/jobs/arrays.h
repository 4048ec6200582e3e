#pragma once

#include <ATen/core/Tensor.h>

#include "data/array.h"

// Between the store's arrays and host tensors, sharing the bytes.
namespace reelflow::jobs {

data::Array to_array(const at::Tensor& tensor);
at::Tensor to_tensor(const data::Array& array);

}  // namespace reelflow::jobs
