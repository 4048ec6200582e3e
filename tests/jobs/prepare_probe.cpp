// prepare_probe SETTINGS_JSON: runs prepare with encoders that cost nothing, and prints as JSON what they
// were asked to do and the data set that came of it.

#include <ATen/ops/full.h>

#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/stop.h"
#include "jobs/arrays.h"
#include "jobs/inspect_data.h"
#include "jobs/prepare.h"

namespace reelflow {
namespace {

constexpr int64_t kTextLength = 100;

Json settings;
std::vector<std::string> events;

// "pause_at" and "signal_at" count clips from 1.
class PixelEncoder : public models::Autoencoder {
 public:
  PixelEncoder() { events.emplace_back("load video"); }
  ~PixelEncoder() override { events.emplace_back("free video"); }

  at::Tensor encode(const at::Tensor& pixels) const override {
    events.emplace_back("encode video");
    ++encoded_;
    if (encoded_ == settings.value("pause_at", 0))
      std::this_thread::sleep_for(std::chrono::milliseconds(2100));
    if (encoded_ == settings.value("signal_at", 0)) std::raise(settings["signal"]);
    return pixels.slice(0, 0, pixels.size(0), 4)
        .permute({3, 0, 1, 2})
        .to(at::kFloat)
        .div(settings.value("divisor", 1));
  }
  void decode(const at::Tensor&, const FrameSink&) const override { require(false, "prepare never decodes"); }

 private:
  mutable int encoded_ = 0;
};

class LengthEncoder : public models::TextEncoder {
 public:
  explicit LengthEncoder(const ops::Placement& placement) : placement_(placement) {
    events.emplace_back("load text");
  }
  ~LengthEncoder() override { events.emplace_back("free text"); }

  models::EncodedText encode(const std::string& prompt) const override {
    events.push_back("encode text " + prompt);
    const int64_t length = std::ssize(prompt);
    return {at::full({std::min(length, kTextLength), 4}, length, placement_.options()), length > kTextLength};
  }

 private:
  ops::Placement placement_;
};

OrderedJson describe(const data::Array& stored) {
  const data::Array array = jobs::to_array(jobs::to_tensor(stored));
  return {array.shape, array.dtype, hash64(array.bytes)};
}

OrderedJson run() {
  const recipe::Recipe recipe{
      .data = settings["data"],
      .output = settings["output"],
      .store = settings["store"],
      .video = {{settings["size"][0], settings["size"][1]}, settings["frames"], settings["fps"]},
      .prepare = {settings.value("preview", false)}};
  const spec::ModelSpec spec{.geometry = {.stride = {4, 8, 8}, .patch = {1, 2, 2}, .longest_axis = 1024},
                             .text = {kTextLength, 4}};
  const std::string job = settings.value("job", "prepare");
  if (job == "describe_data_folder") return jobs::describe_data_folder(recipe.data);
  if (job == "describe_clip") return jobs::describe_clip(recipe.data);
  if (job == "describe_store") return jobs::describe_store(recipe.store);
  OrderedJson samples = OrderedJson::array();
  if (job == "survey") {
    for (const auto [frames, height, width] : jobs::survey(recipe, spec))
      samples.push_back({frames, height, width});
    return samples;
  }

  const models::Encoders encoders{
      .video = {[] { return settings.value("video_encoder", ""); },
                [](const ops::Placement&) { return std::make_unique<PixelEncoder>(); }},
      .text = {[] { return settings.value("text_encoder", ""); },
               [](const ops::Placement& placement) { return std::make_unique<LengthEncoder>(placement); }}};
  const data::Dataset dataset = jobs::prepare(
      recipe, spec, encoders, {.dtype = settings.value("bf16", false) ? at::kBFloat16 : at::kFloat});
  for (const data::Sample& sample : dataset.samples) {
    samples.push_back({{"path", sample.path},
                       {"pixels", {sample.pixels.frames, sample.pixels.height, sample.pixels.width}},
                       {"latent", describe(dataset.latent(sample.latent_key))},
                       {"text", describe(dataset.text(sample.text_key))}});
  }
  return {{"events", events},
          {"dataset",
           {{"fingerprint", dataset.fingerprint},
            {"samples", samples},
            {"empty_text", describe(dataset.text(dataset.empty_text_key))}}}};
}

}  // namespace
}  // namespace reelflow

int main(int count, char** arguments) try {
  reelflow::require(count == 2, "there is one argument");
  reelflow::catch_stop_signals();
  reelflow::settings = reelflow::Json::parse(arguments[1]);
  std::cout << reelflow::json_line(reelflow::run());
} catch (const reelflow::Stopped& stopped) {
  return 128 + stopped.signal();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return dynamic_cast<const reelflow::UserError*>(&error) != nullptr ? 2 : 1;
}
