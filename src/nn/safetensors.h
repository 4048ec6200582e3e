#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>

namespace reelflow::nn {

using NamedTensors = std::map<std::string, at::Tensor>;
using Metadata = std::map<std::string, std::string>;

struct TensorFile {
  NamedTensors tensors;  // Read-only views of the mapped file, which lives as long as any of them.
  Metadata metadata;
};

// A malformed or truncated file is a UserError.
TensorFile read_safetensors(const std::filesystem::path& path);
// Tensors may be on any device; one at a time is copied to the host. Write into a Staged path.
// Returns what file_digest() would.
std::string write_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                              const Metadata& metadata = {});

}  // namespace reelflow::nn
