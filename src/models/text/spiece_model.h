#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/tokenizer.h"

namespace reelflow::models::text {

// What Transformers takes from a spiece.model. SentencePiece's own library does not hand out the
// normalisation table, and falls back to bytes where Transformers gives <unk>.
struct SpieceModel {
  Unigram::Vocabulary vocabulary;
  int64_t unknown_id = -1;
  std::vector<AddedToken> whole_tokens;  // The unknown, control and user-defined pieces.
  std::string charsmap;
};

// Throws std::invalid_argument unless `bytes` are a unigram model.
SpieceModel parse_spiece_model(std::string_view bytes);

}  // namespace reelflow::models::text
