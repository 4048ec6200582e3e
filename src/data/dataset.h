#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/array.h"
#include "spec/model_spec.h"

namespace reelflow::data {

class Store;

struct Sample {
  std::string path;  // Relative to the data folder.
  spec::Extent pixels;
  std::string latent_key;
  std::string text_key;
};

// What a run trains on. Reading is safe from any thread.
struct Dataset {
  std::vector<Sample> samples;  // Never empty; ordered by path.
  std::string empty_text_key;   // Of the empty prompt, which stands in for a dropped caption.
  // Of the samples' content, captions and shapes, and of the encoders; not of where the files lie, nor
  // of the precision that they were encoded in, so a run can move to another machine.
  std::string fingerprint;
  std::shared_ptr<const Store> store;

  Array latent(const std::string& key) const;  // [channels, t, h, w]
  Array text(const std::string& key) const;    // [tokens, width]
};

}  // namespace reelflow::data
