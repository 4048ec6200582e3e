// Runs Wan's encoders for the Python tests. The request is JSON on standard input, the reply JSON on standard
// output, and tensors travel in the safetensors files that the request names.

#include <ATen/ops/cat.h>

#include <fstream>
#include <iostream>

#include "base/error.h"
#include "base/json.h"
#include "base/stopwatch.h"
#include "models/text/tokenizer_files.h"
#include "models/wan/encoders.h"
#include "models/wan/prompt.h"
#include "nn/safetensors.h"

namespace reelflow::models {
namespace {

// Not getrusage, which starts from the peak of the parent process.
int64_t peak_memory() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

nn::NamedTensors run_vae(const Autoencoder& vae, nn::NamedTensors tensors) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.scalar_type() == at::kByte) {
      tensor = vae.encode(tensor);
      continue;
    }
    std::vector<at::Tensor> chunks;
    vae.decode(tensor, [&](const at::Tensor& frames) { chunks.push_back(frames); });
    tensor = at::cat(chunks);
  }
  return tensors;
}

Json answer(const Json& request) {
  const auto files = [opened = std::shared_ptr<nn::ModelFiles>(), &request]() mutable -> nn::ModelFiles& {
    if (!opened) opened = nn::open_model_files(request.at("model"));
    return *opened;
  };
  const int64_t length = request.value("length", 512);
  const Encoders encoders = wan::wan_encoders(files, length);
  const ops::Placement placement = {.device = c10::Device(request.value("device", "cpu")),
                                    .dtype = request.value("bf16", false) ? at::kBFloat16 : at::kFloat};
  const auto prompts = request.value("prompts", std::vector<std::string>());
  const std::string action = request.at("action");

  Json reply = Json::object();
  nn::NamedTensors results;
  if (action == "clean") {
    for (const std::string& prompt : prompts) reply["cleaned"].push_back(wan::clean_prompt(prompt));
  } else if (action == "tokenize") {
    const auto tokenizer =
        text::TokenizerFiles(*nn::open_model_files(request.at("model")), "tokenizer").read();
    for (const std::string& prompt : prompts) reply["ids"].push_back(tokenizer.encode(prompt, length).ids);
  } else if (action == "fingerprint") {
    reply = {{"video", encoders.video.fingerprint()}, {"text", encoders.text.fingerprint()}};
  } else if (action == "text") {
    const auto encoder = encoders.text.load(placement);
    for (const std::string& prompt : prompts) {
      const EncodedText encoded = encoder->encode(prompt);
      results.emplace(std::to_string(reply["cut"].size()), encoded.states);
      reply["cut"].push_back(encoded.cut);
    }
  } else {
    const auto vae = encoders.video.load(placement);
    const Stopwatch stopwatch;
    if (request.contains("input")) results = run_vae(*vae, nn::read_safetensors(request.at("input")).tensors);
    reply["seconds"] = stopwatch.seconds();
  }
  if (request.contains("output")) nn::write_safetensors(request.at("output"), results);
  reply["peak_memory"] = peak_memory();
  return reply;
}

}  // namespace
}  // namespace reelflow::models

int main() {
  try {
    std::cout << reelflow::models::answer(reelflow::Json::parse(std::cin));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return dynamic_cast<const reelflow::UserError*>(&error) != nullptr ? 2 : 1;
  }
}
