#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "data/store.h"
#include "models/encoders.h"
#include "spec/model_spec.h"

namespace reelflow::jobs {

// An encoder that is fingerprinted when a key is first needed, and loaded when an entry first is.
template <typename Encoder>
class LazyEncoder {
 public:
  LazyEncoder(const models::Loadable<Encoder>& loadable, const ops::Placement& placement)
      : loadable_(loadable), placement_(placement) {}

  const std::string& fingerprint();
  // `input` identifies all that the encoder is given.
  std::string key_for(const std::string& input);
  const Encoder& loaded();
  void unload() { encoder_.reset(); }

 private:
  const models::Loadable<Encoder>& loadable_;
  ops::Placement placement_;
  std::optional<std::string> fingerprint_;
  std::unique_ptr<Encoder> encoder_;
};

// Entries for the store, without their keys. `pixels` starts with RGB frames of that shape.
data::Entry encode_clip(const models::Autoencoder& encoder, const std::string& path,
                        std::span<uint8_t> pixels, const spec::Extent& shape);
data::Entry encode_caption(const models::TextEncoder& encoder, const std::string& caption);
bool caption_was_cut(const std::string& note);

}  // namespace reelflow::jobs
