#include "nn/safetensors.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/files.h"
#include "base/hash.h"
#include "nn/weight_source.h"
#include "support/temp_folder.h"
#include "support/tensors.h"
#include "support/user_error.h"

namespace reelflow::nn {
namespace {

NamedTensors some_tensors() {
  return {{"a", random_normal({3}, 1).to(at::kBFloat16)},
          {"b", random_normal({2, 5}, 2).t()},
          {"c", random_normal({}, 3)}};
}

void write_raw(const fs::path& path, const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  write_file_atomically(path, std::string(reinterpret_cast<const char*>(&length), 8) + header + data);
}

TEST(Safetensors, ReadsBackWhatItWrote) {
  const TempFolder folder;
  const std::string digest = write_safetensors(folder / "a", some_tensors(), {{"note", "猫"}});
  EXPECT_EQ(digest, file_digest(folder / "a"));
  const TensorFile file = read_safetensors(folder / "a");
  EXPECT_EQ(file.metadata.at("note"), "猫");
  for (const auto& [name, tensor] : some_tensors()) EXPECT_TRUE(file.tensors.at(name).equal(tensor)) << name;
}

TEST(Safetensors, ReadsAMisalignedTensor) {
  const TempFolder folder;
  write_raw(folder / "a", R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[1,5]}})",
            std::string("?\0\0\x80\x3f", 5));
  EXPECT_EQ(read_safetensors(folder / "a").tensors.at("x").item<float>(), 1);
}

TEST(Safetensors, AnyDamageIsRefusedOrStaysInsideTheFile) {
  const TempFolder folder;
  write_safetensors(folder / "whole", some_tensors());
  const std::string whole = read_file(folder / "whole", 9999);
  for (size_t size = 0; size < whole.size(); ++size) {
    File(folder / "cut", File::Mode::kReplace).write(whole.substr(0, size));
    EXPECT_THROW(read_safetensors(folder / "cut"), UserError) << size;
  }
  EXPECT_TRUE(rc::check([&] {
    std::string damaged = whole;
    damaged[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, whole.size()))] =
        *rc::gen::element('9', '-', '[', '"', '0');
    File(folder / "damaged", File::Mode::kReplace).write(damaged);
    try {
      for (const auto& named : read_safetensors(folder / "damaged").tensors)
        RC_ASSERT(named.second.clone().nbytes() <= 40U);
    } catch (const UserError& error) {
      RC_ASSERT(error.problem().subject == (folder / "damaged").string());
    }
  }));
  write_raw(folder / "huge", R"({"x":{"dtype":"F32","shape":[4611686018427387904,4],"data_offsets":[0,0]}})",
            "");
  EXPECT_THAT([&] { read_safetensors(folder / "huge"); }, refused_with("does not match its bytes"));
}

TEST(WeightSource, NamesWhatIsMissingMisshapenOrUnused) {
  WeightSource source(some_tensors(), "model");
  EXPECT_THAT([&] { source.take("d", {3}); }, refused_with("lacks the tensor d"));
  EXPECT_THAT([&] { source.take("b", {2, 5}); }, refused_with("b has the shape [5, 2], not [2, 5]"));
  source.take("a", {3});
  EXPECT_THAT([&] { source.check_all_taken(); }, refused_with("does not use, first c"));
}

}  // namespace
}  // namespace reelflow::nn
