#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/unigram.h"

namespace reelflow::models::text {

// A token such as </s>, which is found in the text before the rest is split.
struct AddedToken {
  std::string content;
  int64_t id = 0;
  bool takes_space_before = false;
  bool takes_space_after = false;
};

using Normalizer = std::function<std::string(std::string_view)>;
// Splits text into words. `leading` says that nothing comes before it in the prompt.
using WordSplitter = std::function<std::vector<std::string>(std::string_view text, bool leading)>;

struct Tokens {
  std::vector<int64_t> ids;
  bool cut = false;
};

// The tokeniser of the T5 family. Its members are the stages that text goes through, in order.
struct Tokenizer {
  std::vector<AddedToken> raw_tokens;
  std::vector<Normalizer> normalizers;
  std::vector<AddedToken> normalized_tokens;
  std::vector<WordSplitter> splitters;
  Unigram unigram;
  int64_t closing_id = 0;

  // At most `limit` ids, of which the last is always `closing_id`.
  Tokens encode(std::string_view text, int64_t limit) const;
  int64_t largest_id() const;
};

}  // namespace reelflow::models::text
