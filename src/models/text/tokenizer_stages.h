#pragma once

#include <vector>

#include "base/json.h"
#include "models/text/tokenizer.h"

// The stages that a tokenizer.json describes. One that is not supported throws std::invalid_argument.
namespace reelflow::models::text {

std::vector<Normalizer> normalizers_from(const Json& description);
std::vector<WordSplitter> splitters_from(const Json& description);

}  // namespace reelflow::models::text
