#include "jobs/arrays.h"

#include <ATen/ops/from_blob.h>

#include "base/error.h"

namespace reelflow::jobs {

data::Array to_array(const at::Tensor& tensor) {
  require(tensor.is_cpu() && (tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kBFloat16),
          "a stored tensor is on the host, in fp32 or bf16");
  const auto dense = std::make_shared<const at::Tensor>(tensor.contiguous());
  return {.shape = dense->sizes().vec(),
          .dtype = dense->scalar_type() == at::kFloat ? "float32" : "bfloat16",
          .bytes = {static_cast<const char*>(dense->const_data_ptr()), dense->nbytes()},
          .owner = dense};
}

at::Tensor to_tensor(const data::Array& array) {
  require(array.dtype == "float32" || array.dtype == "bfloat16", "a stored tensor is in fp32 or bf16");
  at::Tensor tensor = at::from_blob(
      const_cast<char*>(array.bytes.data()), array.shape, [owner = array.owner](void*) {},
      at::TensorOptions(array.dtype == "float32" ? at::kFloat : at::kBFloat16));
  require(tensor.nbytes() == array.bytes.size(), "an array's bytes fill its shape");
  return tensor;
}

}  // namespace reelflow::jobs
