#include "models/text/tokenizer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "models/text/unicode.h"

namespace reelflow::models::text {
namespace {

const AddedToken* longest_token_starting(std::string_view text, const std::vector<AddedToken>& tokens) {
  const AddedToken* longest = nullptr;
  for (const AddedToken& token : tokens) {
    const size_t to_beat = longest != nullptr ? longest->content.size() : 0;
    if (token.content.size() > to_beat && text.starts_with(token.content)) longest = &token;
  }
  return longest;
}

// Appends the ids of `tokens` where they occur, and leaves each stretch between them to `encode_stretch`.
void encode_around(const std::vector<AddedToken>& tokens, std::string_view text, std::vector<int64_t>& ids,
                   const std::function<void(std::string_view)>& encode_stretch) {
  for (size_t position = 0; position < text.size();) {
    const AddedToken* token = longest_token_starting(text.substr(position), tokens);
    if (token == nullptr) {
      ++position;
      continue;
    }
    std::string_view before = text.substr(0, position);
    if (token->takes_space_before) before = strip_right(before);
    if (!before.empty()) encode_stretch(before);
    ids.push_back(token->id);
    text.remove_prefix(std::exchange(position, 0) + token->content.size());
    if (token->takes_space_after) text = strip_left(text);
  }
  if (!text.empty()) encode_stretch(text);
}

std::vector<std::string> split_by(const std::vector<WordSplitter>& splitters, std::string_view text,
                                  bool leading) {
  std::vector<std::string> words = {std::string(text)};
  for (const WordSplitter& splitter : splitters) {
    for (const std::string& whole : std::exchange(words, {})) {
      for (std::string& part : splitter(whole, leading && words.empty())) words.push_back(std::move(part));
    }
  }
  return words;
}

}  // namespace

Tokens Tokenizer::encode(std::string_view text, int64_t limit) const {
  require(limit > 0, "there is room for the closing token");
  std::vector<int64_t> ids;
  encode_around(raw_tokens, text, ids, [&](std::string_view raw) {
    std::string normalized(raw);
    for (const Normalizer& normalizer : normalizers) normalized = normalizer(normalized);
    encode_around(normalized_tokens, normalized, ids, [&](std::string_view plain) {
      for (const std::string& word : split_by(splitters, plain, ids.empty())) unigram.encode(word, ids);
    });
  });
  const bool cut = std::ssize(ids) >= limit;
  if (cut) ids.resize(limit - 1);
  ids.push_back(closing_id);
  return {.ids = std::move(ids), .cut = cut};
}

int64_t Tokenizer::largest_id() const {
  int64_t largest = unigram.size() - 1;
  for (const auto* tokens : {&raw_tokens, &normalized_tokens}) {
    for (const AddedToken& token : *tokens) largest = std::max(largest, token.id);
  }
  return largest;
}

}  // namespace reelflow::models::text
