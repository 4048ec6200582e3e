#include "jobs/prepare_encoders.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/isfinite.h>

#include "base/hash.h"
#include "base/json.h"
#include "jobs/arrays.h"

namespace reelflow::jobs {
namespace {

// Once stored, such a value would spoil every step that drew it.
data::Array finite_array(const at::Tensor& encoded, const std::string& subject) {
  if (!at::isfinite(encoded).all().item<bool>()) {
    throw UserError({.subject = subject,
                     .cause = "its encoding is not finite",
                     .remedy = "check the encoder's weights, or try precision=fp32"});
  }
  return to_array(encoded);
}

}  // namespace

template <typename Encoder>
const std::string& LazyEncoder<Encoder>::fingerprint() {
  if (!fingerprint_) fingerprint_ = loadable_.fingerprint();
  return *fingerprint_;
}

template <typename Encoder>
std::string LazyEncoder<Encoder>::key_for(const std::string& input) {
  return reelflow::fingerprint({input, fingerprint(), c10::toString(placement_.dtype)});
}

template <typename Encoder>
const Encoder& LazyEncoder<Encoder>::loaded() {
  if (!encoder_) encoder_ = loadable_.load(placement_);
  return *encoder_;
}

template class LazyEncoder<models::Autoencoder>;
template class LazyEncoder<models::TextEncoder>;

data::Entry encode_clip(const models::Autoencoder& encoder, const std::string& path,
                        std::span<uint8_t> pixels, const spec::Extent& shape) {
  require(std::ssize(pixels) >= shape.volume() * 3, "a clip has the frames that it fills");
  const at::Tensor frames =
      at::from_blob(pixels.data(), {shape.frames, shape.height, shape.width, 3}, at::kByte);
  return {.source = path, .array = finite_array(encoder.encode(frames), path)};
}

data::Entry encode_caption(const models::TextEncoder& encoder, const std::string& caption) {
  const auto [states, cut] = encoder.encode(caption);
  return {.source = caption,
          .note = json_line({{"cut", cut}}),
          .array = finite_array(states, "the caption \"" + caption + "\"")};
}

bool caption_was_cut(const std::string& note) { return Json::parse(note).at("cut"); }

}  // namespace reelflow::jobs
