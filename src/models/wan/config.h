#pragma once

#include <filesystem>
#include <string>

#include "spec/model_spec.h"

namespace reelflow::models::wan {

// The transformer's shape. The defaults are Wan 2.1 14B's, as they are in Diffusers.
struct Config {
  int64_t heads = 40;
  int64_t head_width = 128;
  int64_t ffn_width = 13824;
  int64_t blocks = 40;
  int64_t channels = 16;
  int64_t text_width = 4096;
  int64_t time_features = 256;
  int64_t longest_axis = 1024;
  spec::Extent patch = {1, 2, 2};
  double epsilon = 1e-6;
  int64_t text_length = 512;  // The pipeline's; it is in no file.

  int64_t width() const { return heads * head_width; }
};

// From and to Diffusers' transformer/config.json. A variant that is not Wan 2.1 T2V is a UserError.
Config read_config(const std::filesystem::path& path);
std::string format_config(const Config& config);

// With Wan 2.1's defaults for the settings.
spec::ModelSpec spec_of(const Config& config);

}  // namespace reelflow::models::wan
