#include "nn/model_config.h"

#include "base/error.h"

namespace reelflow::nn {
namespace {

constexpr int64_t kLargestSize = 1 << 20;
constexpr size_t kLongestQuotation = 80;

}  // namespace

ModelConfig::ModelConfig(const std::filesystem::path& path) : path_(path), values_(read_json(path)) {}

int64_t ModelConfig::size(const std::string& key, std::optional<int64_t> usual) const {
  const auto value = get<int64_t>(key, usual);
  if (value < 1 || value > kLargestSize) refuse(key);
  return value;
}

void ModelConfig::expect(const std::string& key, const Json& supported, const std::string& remedy) const {
  if (has(key) && values_.at(key) != supported) refuse(key, remedy);
}

void ModelConfig::refuse(const std::string& key, const std::string& remedy) const {
  if (!has(key)) throw UserError({.subject = path_, .cause = "lacks " + key, .remedy = remedy});
  const std::string value = values_.at(key).dump(-1, ' ', true).substr(0, kLongestQuotation);
  throw UserError({.subject = path_, .cause = key + " = " + value + " is not supported", .remedy = remedy});
}

bool ModelConfig::has(const std::string& key) const {
  return values_.contains(key) && !values_.at(key).is_null();
}

}  // namespace reelflow::nn
