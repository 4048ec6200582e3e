#include "nn/model_files.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/json.h"
#include "nn/hub.h"
#include "support/temp_folder.h"
#include "support/user_error.h"

namespace reelflow::nn {
namespace {

using testing::ElementsAre;

class ModelFolder : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view bytes = "") {
    write_file_atomically(folder / name, bytes);
  }
  void write_index(const Json& weight_map) {
    write("vae/model.safetensors.index.json", Json{{"weight_map", weight_map}}.dump());
  }

  TempFolder folder;
  std::shared_ptr<ModelFiles> files = open_model_files(folder.path());
};

TEST_F(ModelFolder, GivesItsOwnFilesAndNamesAMissingOne) {
  write("vae/config.json");
  EXPECT_EQ(files->fetch("vae/config.json"), folder / "vae/config.json");
  EXPECT_FALSE(files->has("vae"));
  EXPECT_THAT([&] { files->fetch("model_index.json"); }, refused_with("model_index.json: is missing"));
}

TEST_F(ModelFolder, GivesEachShardOfAnIndexOnce) {
  write_index({{"a", "2.safetensors"}, {"b", "1.safetensors"}, {"c", "2.safetensors"}});
  write("vae/1.safetensors");
  EXPECT_THAT([&] { files->fetch_weights("vae"); }, refused_with("2.safetensors: is missing"));
  write("vae/2.safetensors");
  EXPECT_THAT(files->fetch_weights("vae"),
              ElementsAre(folder / "vae/1.safetensors", folder / "vae/2.safetensors"));
}

TEST_F(ModelFolder, RefusesAnIndexThatPointsElsewhere) {
  write("outside");
  for (const Json& shard : Json{"../outside", folder / "outside", "..", "", 7, std::string("a\0b", 3)}) {
    write_index({{"a", shard}});
    EXPECT_THAT([&] { files->fetch_weights("vae"); }, refused_with("not the name of a file beside it"))
        << shard;
  }
  write_index(Json::object());
  EXPECT_THAT([&] { files->fetch_weights("vae"); }, refused_with("lists no weights"));
}

TEST_F(ModelFolder, RefusesPickledWeights) {
  write("vae/diffusion_pytorch_model.bin");
  EXPECT_THAT([&] { files->fetch_weights("vae"); }, refused_with("saved as safetensors"));
}

TEST_F(ModelFolder, IsNeitherAFileNorAMissingPath) {
  write("weights");
  EXPECT_THAT([&] { open_model_files(folder / "weights"); }, refused_with("is a file"));
  EXPECT_THAT([&] { open_model_files(folder / "absent"); }, refused_with("neither a folder nor a hub id"));
}

TEST(HubId, IsAnOwnerAndANameButNoPath) {
  EXPECT_TRUE(is_hub_id("Wan-AI/Wan2.1-T2V-1.3B-Diffusers"));
  for (const char* other :
       {"", "wan", "/a/b", "./a", "../a", "a/..", "a/b/", "a/b/c", "a--b/c", "a b/c", "~/a"}) {
    EXPECT_FALSE(is_hub_id(other)) << other;
  }
}

}  // namespace
}  // namespace reelflow::nn
