#include "jobs/prepare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "base/hash.h"
#include "base/log.h"
#include "base/lookahead.h"
#include "base/progress.h"
#include "base/stop.h"
#include "data/store.h"
#include "jobs/prepare_encoders.h"
#include "jobs/prepare_report.h"
#include "media/png.h"

namespace reelflow::jobs {
namespace {

using data::Table;

// Part of every clip's keys. Raise it when the same file and settings start to give other pixels or facts.
constexpr const char* kReadingVersion = "1";

struct Content {
  std::string file_state;  // Taken before the digest, to notice a change after it.
  std::string digest;
};

class Preparation {
 public:
  Preparation(const recipe::Recipe& recipe, const spec::ModelSpec& spec, const models::Encoders& encoders,
              const ops::Placement& placement)
      : recipe_(recipe),
        spec_(spec),
        rules_{recipe.video, spec.geometry},
        scan_(scan_data(recipe)),
        folder_(recipe.store),
        memo_(folder_ / "memos" / fingerprint({fs::canonical(recipe.data)})),
        store_(std::make_shared<data::Store>(folder_, memo_)),
        video_(encoders.video, placement),
        text_(encoders.text, placement) {
    for (const data::Input& input : scan_.inputs)
      outcomes_.push_back({input.path, input.caption, {input.verdict}});
    contents_.resize(outcomes_.size());
    for (const char* folder : {"memos", kPreviewFolder}) Staged::sweep(folder_ / folder);
  }

  data::Dataset run() {
    try {
      digest_clips();
      encode_clips(clips_to_decode());
      encode_captions();
    } catch (...) {
      save_what_is_done();
      throw;
    }
    report_outcomes(outcomes_, scan_, spec_, folder_ / "report.jsonl");
    return dataset();
  }

 private:
  fs::path file_of(size_t clip) const { return fs::path(recipe_.data) / outcomes_[clip].path; }

  std::vector<size_t> kept_clips() const {
    std::vector<size_t> kept;
    for (size_t clip = 0; clip < outcomes_.size(); ++clip) {
      if (outcomes_[clip].fit.verdict.kept()) kept.push_back(clip);
    }
    return kept;
  }

  // How far a clip is read decides which damage is seen. Another FFmpeg may read what this one cannot.
  std::string facts_key(size_t clip, bool failed) const {
    return fingerprint({kReadingVersion, contents_[clip].digest,
                        fmt::format("{} {}", recipe_.video.frames.back(), recipe_.video.fps),
                        failed ? media::ffmpeg_build() : ""});
  }

  // Of the frames that the encoder gets. It holds the shape, not the settings that led to it, so a change
  // of settings spares the clips whose shape stays.
  std::string pixels_key(size_t clip) const {
    const auto [frames, height, width] = outcomes_[clip].fit.pixels;
    return fingerprint(
        {kReadingVersion, contents_[clip].digest,
         fmt::format("{} {} {} {}", frames, height, width, frames > 1 ? recipe_.video.fps : 0)});
  }

  fs::path preview_of(size_t clip) const {
    std::string stem = file_of(clip).stem().string().substr(0, 40);
    std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return fs::absolute(folder_ / kPreviewFolder / fmt::format("{}-{:.16}.png", stem, pixels_key(clip)));
  }

  void digest_clips() {
    const std::vector<size_t> clips = kept_clips();
    Lookahead<Content> digests(0, std::ssize(clips), reading_threads(), [&](int64_t place) {
      const fs::path file = file_of(clips[place]);
      return Content{file_state(file), memo_.recall(file, [&] { return file_digest(file); })};
    });
    Progress progress("Reading clips", std::ssize(clips));
    for (int64_t done = 0; const size_t clip : clips) {
      throw_if_stop_requested();
      progress.update(done++);
      try {
        contents_[clip] = digests.next();
      } catch (const UserError& error) {
        judge(clip, ClipFacts::from_error(error));
      }
    }
    memo_.save();
  }

  void judge(size_t clip, const ClipFacts& facts) {
    Outcome& outcome = outcomes_[clip];
    outcome.fit = rules_.fit(facts);
    outcome.source_frames = facts.failure.empty() ? std::optional(facts.footage.frames) : std::nullopt;
    outcome.preview = recipe_.prepare.preview && outcome.fit.verdict.kept() ? preview_of(clip) : fs::path();
  }

  bool lacks_latent(size_t clip) {
    return outcomes_[clip].fit.verdict.kept() &&
           !store_->contains(Table::kLatents, video_.key_for(pixels_key(clip)));
  }

  bool lacks_preview(size_t clip) const {
    return !outcomes_[clip].preview.empty() && !fs::exists(outcomes_[clip].preview);
  }

  // Judges the clips that the store knows, and returns those that it does not, or that lack something.
  std::vector<size_t> clips_to_decode() {
    std::vector<size_t> clips;
    for (const size_t clip : kept_clips()) {
      const std::string* note = store_->note(Table::kClips, facts_key(clip, true));
      if (note == nullptr) note = store_->note(Table::kClips, facts_key(clip, false));
      if (note != nullptr) judge(clip, ClipFacts::from_note(*note));
      if (note == nullptr || lacks_latent(clip) || lacks_preview(clip)) clips.push_back(clip);
    }
    return clips;
  }

  // Empty if the file is no longer the one that was digested.
  std::optional<DecodedClip> decode_if_unchanged(size_t clip) const {
    const fs::path file = file_of(clip);
    const auto unchanged = [&] { return fs::exists(file) && file_state(file) == contents_[clip].file_state; };
    if (!unchanged()) return std::nullopt;
    DecodedClip decoded = rules_.decode(file);
    return unchanged() ? std::optional(std::move(decoded)) : std::nullopt;
  }

  void encode_clips(const std::vector<size_t>& clips) {
    Lookahead<std::optional<DecodedClip>> decoder(
        0, std::ssize(clips), reading_threads(),
        [&](int64_t place) { return decode_if_unchanged(clips[place]); });
    Progress progress("Encoding clips", std::ssize(clips));
    for (int64_t done = 0; const size_t clip : clips) {
      throw_if_stop_requested();
      if (auto decoded = decoder.next()) {
        store_clip(clip, *decoded);
      } else {
        judge(clip, {.failure = "changed while it was being read; run the same command again"});
      }
      progress.update(++done);
    }
    store_->flush();
    video_.unload();
  }

  void store_clip(size_t clip, DecodedClip& decoded) {
    judge(clip, decoded.facts);
    const Outcome& outcome = outcomes_[clip];
    const spec::Extent& shape = outcome.fit.pixels;
    store_->add(Table::kClips,
                {facts_key(clip, !decoded.facts.failure.empty()), outcome.path, decoded.facts.to_note()});
    if (lacks_preview(clip)) {
      media::write_png(outcome.preview, shape.width, shape.height,
                       std::span(decoded.pixels).first(shape.height * shape.width * 3));
    }
    if (lacks_latent(clip)) {
      data::Entry latent = encode_clip(video_.loaded(), outcome.path, decoded.pixels, shape);
      latent.key = video_.key_for(pixels_key(clip));
      store_->add(Table::kLatents, std::move(latent));
    }
  }

  void encode_captions() {
    const std::vector<size_t> clips = kept_clips();
    if (clips.empty()) return;
    std::set<std::string> missing = {""};
    for (const size_t clip : clips) missing.insert(outcomes_[clip].caption);
    std::erase_if(missing, [&](const std::string& caption) {
      return store_->contains(Table::kText, text_.key_for(caption));
    });

    Progress progress("Encoding captions", std::ssize(missing));
    for (int64_t done = 0; const std::string& caption : missing) {
      throw_if_stop_requested();
      data::Entry states = encode_caption(text_.loaded(), caption);
      states.key = text_.key_for(caption);
      store_->add(Table::kText, std::move(states));
      progress.update(++done);
    }
    store_->flush();
    text_.unload();
    for (const size_t clip : clips) {
      Outcome& outcome = outcomes_[clip];
      outcome.caption_cut = caption_was_cut(*store_->note(Table::kText, text_.key_for(outcome.caption)));
    }
  }

  // A failure here must not hide the one that is being reported.
  void save_what_is_done() {
    try {
      store_->flush();
    } catch (const UserError& error) {
      log::warn("the newest encodings are not saved: {}", error.problem().cause);
    }
  }

  data::Dataset dataset() {
    const std::vector<size_t> clips = kept_clips();
    if (clips.empty()) {
      throw UserError({.subject = recipe_.data,
                       .cause = outcomes_.empty() ? "has no usable clip, nor any clip or still at all"
                                                  : "has no usable clip",
                       .remedy = outcomes_.empty() ? "set data to a folder of clips, each with a .txt caption"
                                                   : "see the reasons above"});
    }
    data::Dataset dataset{.empty_text_key = text_.key_for(""), .store = store_};
    std::vector<std::string> identity = {video_.fingerprint(), text_.fingerprint()};
    for (const size_t clip : clips) {
      const Outcome& outcome = outcomes_[clip];
      const std::string pixels = pixels_key(clip);
      dataset.samples.push_back(
          {outcome.path, outcome.fit.pixels, video_.key_for(pixels), text_.key_for(outcome.caption)});
      identity.insert(identity.end(), {pixels, outcome.caption});
    }
    dataset.fingerprint = fingerprint(identity);
    return dataset;
  }

  const recipe::Recipe& recipe_;
  const spec::ModelSpec& spec_;
  ClipRules rules_;
  data::Scan scan_;
  fs::path folder_;
  FileMemo memo_;
  std::shared_ptr<data::Store> store_;
  LazyEncoder<models::Autoencoder> video_;
  LazyEncoder<models::TextEncoder> text_;
  std::vector<Outcome> outcomes_;  // A clip is its place in these two.
  std::vector<Content> contents_;
};

}  // namespace

data::Dataset prepare(const recipe::Recipe& recipe, const spec::ModelSpec& spec,
                      const models::Encoders& encoders, const ops::Placement& placement) {
  return Preparation(recipe, spec, encoders, placement).run();
}

std::vector<spec::Extent> survey(const recipe::Recipe& recipe, const spec::ModelSpec& spec) {
  const ClipRules rules{recipe.video, spec.geometry};
  std::vector<data::Input> inputs = scan_data(recipe).inputs;
  std::erase_if(inputs, [](const data::Input& input) { return !input.verdict.kept(); });
  std::vector<spec::Extent> shapes;
  for (const ClipFacts& facts : measure_clips(recipe.data, inputs)) {
    if (const Fit fit = rules.fit(facts); fit.verdict.kept()) shapes.push_back(fit.pixels);
  }
  return shapes;
}

}  // namespace reelflow::jobs
