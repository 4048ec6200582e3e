#include "models/text/tokenizer_stages.h"

#include <map>
#include <stdexcept>
#include <string>

#include "models/text/charsmap.h"
#include "models/text/unicode.h"

namespace reelflow::models::text {
namespace {

[[noreturn]] void refuse(const std::string& what) { throw std::invalid_argument(what + " is not supported"); }

std::string decode_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0;
  int held = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) throw std::invalid_argument("its normalisation table is not base64");
    bits = bits << 6 | value;
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes += static_cast<char>(bits >> held);
  }
  return bytes;
}

// With `whole_runs`, repeats of the pattern's last byte belong to the match.
std::string replace_all(std::string_view text, std::string_view pattern, std::string_view content,
                        bool whole_runs = false) {
  std::string replaced;
  for (size_t found = text.find(pattern); found != std::string_view::npos; found = text.find(pattern)) {
    replaced.append(text.substr(0, found)).append(content);
    text.remove_prefix(found + pattern.size());
    while (whole_runs && text.starts_with(pattern.back())) text.remove_prefix(1);
  }
  return replaced.append(text);
}

Normalizer replacement_from(const Json& stage) {
  // The one regular expression that Transformers writes for a SentencePiece vocabulary.
  const bool space_runs = stage.at("pattern").value("Regex", "") == " {2,}";
  const std::string pattern = space_runs ? "  " : stage.at("pattern").value("String", "");
  if (pattern.empty()) refuse("the pattern " + stage.at("pattern").dump());
  return [=, content = stage.at("content").get<std::string>()](std::string_view text) {
    return replace_all(text, pattern, content, space_runs);
  };
}

Normalizer normalizer_from(const Json& stage) {
  const std::map<std::string, NormalForm> forms = {{"NFC", NormalForm::kNfc},
                                                   {"NFD", NormalForm::kNfd},
                                                   {"NFKC", NormalForm::kNfkc},
                                                   {"NFKD", NormalForm::kNfkd}};
  const auto type = stage.at("type").get<std::string>();
  if (forms.contains(type)) {
    return [form = forms.at(type)](std::string_view text) { return normalise(text, form); };
  }
  if (type == "Precompiled") {
    return Charsmap(decode_base64(stage.at("precompiled_charsmap").get<std::string>()));
  }
  if (type == "Replace") return replacement_from(stage);
  if (type != "Strip") refuse("the normalizer " + type);
  return [left = stage.value("strip_left", false),
          right = stage.value("strip_right", false)](std::string_view text) {
    if (left) text = strip_left(text);
    return std::string(right ? strip_right(text) : text);
  };
}

// Turns spaces into a visible mark, which begins each word.
WordSplitter metaspace_from(const Json& stage) {
  const auto mark = stage.at("replacement").get<std::string>();
  const std::string scheme =
      stage.value("prepend_scheme", stage.value("add_prefix_space", true) ? "always" : "never");
  if (mark.empty()) refuse("an empty Metaspace");
  return [=, split = stage.value("split", true)](std::string_view text, bool leading) {
    std::string marked = replace_all(text, " ", mark);
    const bool prepend = scheme == "always" || (scheme == "first" && leading);
    if (prepend && !marked.starts_with(mark)) marked.insert(0, mark);
    std::vector<std::string> words;
    for (size_t start = 0; start < marked.size(); start += words.back().size()) {
      words.push_back(marked.substr(start, split ? marked.find(mark, start + 1) - start : marked.size()));
    }
    return words;
  };
}

WordSplitter splitter_from(const Json& stage) {
  const auto type = stage.at("type").get<std::string>();
  if (type == "Metaspace") return metaspace_from(stage);
  if (type != "WhitespaceSplit") refuse("the pre-tokenizer " + type);
  return [](std::string_view text, bool /*leading*/) { return split_words(text); };
}

template <typename Stage>
std::vector<Stage> stages_from(const Json& description, const char* list, Stage (*stage_from)(const Json&)) {
  if (description.is_null()) return {};
  if (description.at("type") != "Sequence") return {stage_from(description)};
  std::vector<Stage> stages;
  for (const Json& member : description.at(list)) {
    for (Stage& stage : stages_from(member, list, stage_from)) stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace

std::vector<Normalizer> normalizers_from(const Json& description) {
  return stages_from(description, "normalizers", normalizer_from);
}

std::vector<WordSplitter> splitters_from(const Json& description) {
  return stages_from(description, "pretokenizers", splitter_from);
}

}  // namespace reelflow::models::text
