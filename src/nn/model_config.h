#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "base/json.h"

namespace reelflow::nn {

// A component's config.json. Whatever is missing or wrong is a UserError that names the file and the key.
class ModelConfig {
 public:
  explicit ModelConfig(const std::filesystem::path& path);

  // `usual` stands for a key that is absent or null.
  template <typename Value>
  Value get(const std::string& key, std::optional<Value> usual = std::nullopt) const {
    if (!has(key) && usual) return std::move(*usual);
    try {
      return values_.at(key).get<Value>();
    } catch (const Json::exception&) {
      refuse(key);
    }
  }
  // A positive whole number, small enough for products of a few not to overflow.
  int64_t size(const std::string& key, std::optional<int64_t> usual = std::nullopt) const;
  // Refuses the key unless it is absent, null or `supported`.
  void expect(const std::string& key, const Json& supported, const std::string& remedy) const;
  [[noreturn]] void refuse(const std::string& key,
                           const std::string& remedy = "restore the file, or download it again") const;

 private:
  bool has(const std::string& key) const;

  std::filesystem::path path_;
  Json values_;
};

}  // namespace reelflow::nn
