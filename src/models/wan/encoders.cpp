#include "models/wan/encoders.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "models/text/t5.h"
#include "models/text/tokenizer_files.h"
#include "models/wan/prompt.h"
#include "models/wan/vae.h"

namespace reelflow::models::wan {
namespace {

// Part of the fingerprints. Raise one when its results change, so that stores encode again.
constexpr const char* kVideoRevision = "wan vae 1";
constexpr const char* kTextRevision = "wan umt5 1";

class PromptEncoder : public TextEncoder {
 public:
  PromptEncoder(text::Tokenizer tokenizer, text::T5Encoder model, int64_t length)
      : tokenizer_(std::move(tokenizer)), model_(std::move(model)), length_(length) {}

  EncodedText encode(const std::string& prompt) const override {
    const text::Tokens tokens = tokenizer_.encode(clean_prompt(prompt), length_);
    return {.states = model_.encode(tokens.ids), .cut = tokens.cut};
  }

 private:
  text::Tokenizer tokenizer_;
  text::T5Encoder model_;
  int64_t length_;
};

std::unique_ptr<Autoencoder> load_vae(nn::ModelFiles& files, const ops::Placement& placement) {
  const auto config = VaeConfig::read(files.fetch("vae/config.json"));
  return std::make_unique<Vae>(config, nn::WeightSource(files.fetch_weights("vae")), placement);
}

std::unique_ptr<TextEncoder> load_umt5(nn::ModelFiles& files, int64_t length,
                                       const ops::Placement& placement) {
  const auto config = text::T5Config::read(files.fetch("text_encoder/config.json"));
  const text::TokenizerFiles tokenizer_files(files, "tokenizer");
  text::Tokenizer tokenizer = tokenizer_files.read();
  if (tokenizer.largest_id() >= config.vocabulary) {
    throw UserError({.subject = tokenizer_files.path(),
                     .cause = fmt::format("has ids up to {}, but the text encoder knows only {} tokens",
                                          tokenizer.largest_id(), config.vocabulary),
                     .remedy = "use the tokeniser that came with the text encoder"});
  }
  text::T5Encoder model(config, nn::WeightSource(files.fetch_weights("text_encoder")), placement);
  return std::make_unique<PromptEncoder>(std::move(tokenizer), std::move(model), length);
}

std::string text_fingerprint(nn::ModelFiles& files, int64_t length) {
  return fingerprint({kTextRevision, std::to_string(length),
                      text::TokenizerFiles(files, "tokenizer").fingerprint(),
                      files.fingerprint_of("text_encoder")});
}

}  // namespace

Encoders wan_encoders(std::function<nn::ModelFiles&()> files, int64_t text_length) {
  // Shared, not copied, in case it keeps what it opened.
  const auto open = std::make_shared<decltype(files)>(std::move(files));
  Encoders encoders;
  encoders.video.fingerprint = [=] { return fingerprint({kVideoRevision, (*open)().fingerprint_of("vae")}); };
  encoders.video.load = [=](const ops::Placement& placement) { return load_vae((*open)(), placement); };
  encoders.text.fingerprint = [=] { return text_fingerprint((*open)(), text_length); };
  encoders.text.load = [=](const ops::Placement& placement) {
    return load_umt5((*open)(), text_length, placement);
  };
  return encoders;
}

}  // namespace reelflow::models::wan
