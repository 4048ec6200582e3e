#include "models/text/tokenizer_files.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "models/text/charsmap.h"
#include "models/text/spiece_model.h"
#include "models/text/tokenizer_stages.h"

namespace reelflow::models::text {
namespace {

constexpr int64_t kLargestSpieceModel = int64_t{256} << 20;
constexpr uint16_t kUsualSentinels = 100;
constexpr const char* kRemedy = "use the tokenizer.json or spiece.model that came with the text encoder";

void add_token(const Json& entry, int64_t id, Tokenizer& tokenizer) {
  const AddedToken token = {.content = entry.at("content"),
                            .id = id,
                            .takes_space_before = entry.value("lstrip", false),
                            .takes_space_after = entry.value("rstrip", false)};
  if (id < 0 || entry.value("single_word", false)) {
    throw std::invalid_argument("the token " + entry.dump() + " is not supported");
  }
  std::erase_if(tokenizer.raw_tokens, [&](const AddedToken& old) { return old.content == token.content; });
  (entry.value("normalized", false) ? tokenizer.normalized_tokens : tokenizer.raw_tokens).push_back(token);
}

Tokenizer from_json(const Json& file) {
  const Json& model = file.at("model");
  // Old files do not name the type, but only Unigram has a list for its vocabulary.
  if (!model.at("vocab").is_array()) throw std::invalid_argument("its model is not Unigram");
  const auto unknown_id = model.at("unk_id").get<size_t>();
  if (unknown_id >= model.at("vocab").size()) throw std::invalid_argument("unk_id is not in the vocabulary");

  Tokenizer tokenizer = {.normalizers = normalizers_from(file.value("normalizer", Json())),
                         .splitters = splitters_from(file.value("pre_tokenizer", Json())),
                         .unigram = Unigram(model.at("vocab").get<Unigram::Vocabulary>(), unknown_id,
                                            model.value("byte_fallback", false))};
  for (const Json& entry : file.at("added_tokens")) add_token(entry, entry.at("id"), tokenizer);
  return tokenizer;
}

// As Transformers converts it: with T5's sentinels at the end, and without byte fallback.
Tokenizer from_spiece(SpieceModel model, const Json& config) {
  for (int sentinel = config.value("extra_ids", kUsualSentinels) - 1; sentinel >= 0; --sentinel) {
    const std::string content = fmt::format("<extra_id_{}>", sentinel);
    model.whole_tokens.push_back({content, std::ssize(model.vocabulary)});
    model.vocabulary.emplace_back(content, 0);
  }
  Tokenizer tokenizer = {.raw_tokens = std::move(model.whole_tokens),
                         .splitters = splitters_from(Json::parse(R"({"type": "Sequence", "pretokenizers": [
                             {"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"}]})")),
                         .unigram = Unigram(std::move(model.vocabulary), model.unknown_id, false)};
  if (!model.charsmap.empty()) tokenizer.normalizers.emplace_back(Charsmap(model.charsmap));
  const Json added = config.value("added_tokens_decoder", Json::object());
  for (const auto& [id, entry] : added.items()) add_token(entry, Json::parse(id), tokenizer);
  return tokenizer;
}

}  // namespace

TokenizerFiles::TokenizerFiles(nn::ModelFiles& files, const std::string& component) {
  const std::string spiece = component + "/spiece.model";
  const std::string config = component + "/tokenizer_config.json";
  const auto name = files.first_of({component + "/tokenizer.json", spiece});
  if (!name) {
    throw UserError({.subject = fs::path(files.origin()) / component,
                     .cause = "holds no tokenizer.json or spiece.model",
                     .remedy = kRemedy});
  }
  vocabulary_ = files.fetch(*name);
  if (name == spiece && files.has(config)) config_ = files.fetch(config);
}

std::string TokenizerFiles::fingerprint() const {
  return reelflow::fingerprint({file_digest(vocabulary_), config_ ? file_digest(*config_) : ""});
}

Tokenizer TokenizerFiles::read() const {
  const auto unusable = [&](const std::exception& error) {
    return UserError({vocabulary_, fmt::format("cannot be used: {}", error.what()), kRemedy});
  };
  try {
    Tokenizer tokenizer = vocabulary_.extension() == ".json"
                              ? from_json(read_json(vocabulary_))
                              : from_spiece(parse_spiece_model(read_file(vocabulary_, kLargestSpieceModel)),
                                            config_ ? read_json(*config_) : Json::object());
    const auto closing_id = tokenizer.unigram.find("</s>");
    if (!closing_id) throw std::invalid_argument("it has no </s>");
    tokenizer.closing_id = *closing_id;
    return tokenizer;
  } catch (const Json::exception& error) {
    throw unusable(error);
  } catch (const std::invalid_argument& error) {
    throw unusable(error);
  }
}

}  // namespace reelflow::models::text
