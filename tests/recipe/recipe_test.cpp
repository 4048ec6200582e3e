#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/files.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"
#include "support/temp_folder.h"
#include "support/user_error.h"

namespace reelflow::recipe {
namespace {

Recipe typed(const std::vector<std::string>& arguments) { return resolve(read_arguments(arguments)); }

Values from_yaml(const std::string& yaml) {
  const TempFolder folder;
  write_file_atomically(folder / "recipe.yaml", yaml);
  return read_recipe(folder / "recipe.yaml");
}

TEST(Recipe, TheCommandLineWinsOverTheFile) {
  const TempFolder folder;
  write_file_atomically(folder / "lr=1.yaml",
                        "train: {lr: 1e-3, epochs: 2, batch: 8}\nvideo: {frames: [81, 1, 33]}");
  const Recipe recipe = typed({folder / "lr=1.yaml", "train.lr=2e-5", "train.steps=1e3", "output=run"});
  EXPECT_EQ(recipe.train.lr, 2e-5);
  EXPECT_EQ(recipe.train.batch, 8);
  EXPECT_EQ(recipe.train.steps, 1000);
  EXPECT_EQ(recipe.train.epochs, 0);
  EXPECT_EQ(recipe.video.frames, (std::vector<int64_t>{1, 33, 81}));
  EXPECT_EQ(recipe.store, fs::current_path() / "run/store");
}

TEST(Recipe, FilesAsPeopleSaveThemReadAsTheCleanOne) {
  const Values clean =
      values_of(resolve({from_yaml("lora:\n  rank: 32\nvideo:\n  size: 832x480\nmemory: {limit: 24GiB}\n")}));
  for (const char* yaml :
       {"\xEF\xBB\xBFlora:\r\n  rank: 32\r\n\r\nvideo:\r\n  size: 832x480\r\nmemory.limit: 24GiB\r\n",
        "# Cats\n---\nLoRA: {Rank: '32'}\nVIDEO: {size: 832 X 480}\nmemory: {limit: 24 gib}\ntrain:\n",
        "lora.rank: 32\nvideo.size: [832, 480]\nmemory.limit: 24G\ndevice: AUTO\nversion: 1\n",
        "lora.rank: 32.0\nvideo.size: 832×480\nmemory.limit: 24576MiB\nprepare.preview: No"}) {
    EXPECT_EQ(values_of(resolve({from_yaml(yaml)})), clean) << yaml;
  }
}

TEST(Recipe, AMistakeIsNamedWithItsRemedy) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"lora.rnak=3"}, "did you mean lora.rank?"},
      {{"lr=1e-4"}, "did you mean train.lr?"},
      {{"train.lr=0,001"}, "train.lr: cannot be \"0,001\"; give a number"},
      {{"train.lr=nan"}, "train.lr"},
      {{"train.batch=0"}, "from 1 to"},
      {{"train.steps=1.5"}, "a whole number"},
      {{"train.ema=1"}, "train.ema"},
      {{"video.size=832"}, "width x height"},
      {{"memory.limit=24"}, "with its unit"},
      {{"device=tpu"}, "one of auto, cpu, cuda"},
      {{"train.steps=5", "train.epochs=2"}, "only one"},
      {{"lora.alpha=16"}, "without lora.rank"},
      {{"sample.prompt=a", "cat"}, "in quotes"},
      {{"missing.yaml"}, "missing.yaml: cannot be read"}};
  for (const auto& mistake : cases) EXPECT_THAT([&] { typed(mistake.first); }, refused_with(mistake.second));
}

TEST(Recipe, AMistakeInAFileIsNamedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"seed: 1\ntrain:\n  stpes: 3",
       "line 3: there is no setting \"train.stpes\"; did you mean train.steps?"},
      {"train: {lr: 1}\ntrain.lr: 2", "line 2: train.lr is given twice"},
      {"seed: 1\nsample:\n  prompt: a cat: asleep", "line 3: is not valid YAML"},
      {"seed: 1\rlora.rank: 2\r", "line ends"},
      {"```yaml\nseed: 1\n```", "remove the ```"},
      {"model:\u00a0tiny\nseed: 1", "no-break spaces"},
      {"seed: 1\nlora:\n\trank: 2", "not tabs"},
      {"data: [a, b]", "data takes one value"},
      {"train.lr=1e-4", "is not a recipe"},
      {"sample.prompt: caf\xE9", "not UTF-8"},
      {"version: 2", "upgrade reelflow"},
      {"video: &v {frames: *v}", "takes one value"},
      {"seed: " + std::string(100'000, '['), "is not valid YAML"},
      {std::string(2'000'000, '#'), "limit of 1.0 MiB"}};
  for (const auto& mistake : cases)
    EXPECT_THAT([&] { from_yaml(mistake.first); }, refused_with(mistake.second));
}

TEST(Recipe, AWrittenRecipeReadsBackWhateverItsTextHolds) {
  const std::vector<std::string> pieces = {"a",    " ", ":", "#",  "\n", "\t", "\"", "'", "[", "{", ",", "猫",
                                           "null", "~", "-", "\\", "*",  "&",  "=",  "!", "%", "|", "?"};
  EXPECT_TRUE(rc::check([&] {
    std::string prompt;
    for (const auto& piece :
         *rc::gen::scale(0.1, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))))
      prompt += piece;
    const Recipe recipe = typed({"sample.prompt=" + prompt, "video.frames=1,9", "video.size=8x8",
                                 "video.fps=29.97", "flow.shift=3", "sample.shift=5", "sample.steps=4",
                                 "memory.limit=1.3GB", "train.epochs=0.1", "lora.rank=4"});
    RC_ASSERT(recipe.sample.prompt == prompt);
    RC_ASSERT(values_of(resolve({from_yaml(format_recipe(values_of(recipe)))})) == values_of(recipe));
  }));
}

}  // namespace
}  // namespace reelflow::recipe
