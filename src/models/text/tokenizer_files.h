#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "models/text/tokenizer.h"
#include "nn/model_files.h"

namespace reelflow::models::text {

// A component's tokenizer.json, else its spiece.model with the tokenizer_config.json that adds to it.
class TokenizerFiles {
 public:
  TokenizerFiles(nn::ModelFiles& files, const std::string& component);

  const std::filesystem::path& path() const { return vocabulary_; }
  std::string fingerprint() const;
  Tokenizer read() const;

 private:
  std::filesystem::path vocabulary_;
  std::optional<std::filesystem::path> config_;
};

}  // namespace reelflow::models::text
