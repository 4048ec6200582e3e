#include "models/text/spiece_model.h"

#include <cstring>
#include <stdexcept>

namespace reelflow::models::text {
namespace {

// Field numbers and values from sentencepiece_model.proto.
enum ModelField { kPiece = 1, kTrainerSpec = 2, kNormalizerSpec = 3 };
enum PieceField { kText = 1, kScore = 2, kType = 3 };
enum PieceType { kNormal = 1, kUnknown = 2, kControl = 3, kUserDefined = 4 };
constexpr uint64_t kModelTypeField = 3;
constexpr uint64_t kUnigramModel = 1;
constexpr uint64_t kCharsmapField = 2;

enum WireType { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

// One field of a protocol buffer.
struct Field {
  uint64_t number = 0;
  uint64_t integer = 0;
  std::string_view bytes;
};

[[noreturn]] void refuse() { throw std::invalid_argument("it is cut short, or not a SentencePiece model"); }

std::string_view take(std::string_view& message, uint64_t count) {
  if (count > message.size()) refuse();
  const std::string_view taken = message.substr(0, count);
  message.remove_prefix(count);
  return taken;
}

uint64_t take_varint(std::string_view& message) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(message, 1).front());
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  refuse();
}

std::vector<Field> fields_of(std::string_view message) {
  std::vector<Field> fields;
  while (!message.empty()) {
    const uint64_t tag = take_varint(message);
    const uint64_t wire_type = tag & 7;
    Field& field = fields.emplace_back(Field{.number = tag >> 3});
    if (wire_type == kVarint) {
      field.integer = take_varint(message);
    } else if (wire_type == kSized) {
      field.bytes = take(message, take_varint(message));
    } else if (wire_type == kFixed32 || wire_type == kFixed64) {
      field.bytes = take(message, wire_type == kFixed32 ? 4 : 8);
    } else {
      refuse();
    }
  }
  return fields;
}

Field field_of(std::string_view message, uint64_t number, uint64_t usual = 0) {
  for (const Field& field : fields_of(message)) {
    if (field.number == number) return field;
  }
  return {.integer = usual};
}

void add_piece(std::string_view piece, SpieceModel& model) {
  const std::string text(field_of(piece, kText).bytes);
  const std::string_view score_bytes = field_of(piece, kScore).bytes;
  const uint64_t type = field_of(piece, kType, kNormal).integer;
  float score = 0;
  if (score_bytes.size() == sizeof score) std::memcpy(&score, score_bytes.data(), sizeof score);

  const int64_t id = std::ssize(model.vocabulary);
  model.vocabulary.emplace_back(text, score);
  if (type == kUnknown) model.unknown_id = id;
  if (type == kUnknown || type == kControl || type == kUserDefined) model.whole_tokens.push_back({text, id});
}

}  // namespace

SpieceModel parse_spiece_model(std::string_view bytes) {
  SpieceModel model;
  for (const Field& field : fields_of(bytes)) {
    if (field.number == kPiece) add_piece(field.bytes, model);
  }
  // These come last in the file, so a cut between two pieces shows as their absence.
  const Field trainer = field_of(bytes, kTrainerSpec);
  const Field normalizer = field_of(bytes, kNormalizerSpec);
  if (trainer.number == 0 || normalizer.number == 0 || model.unknown_id < 0) refuse();
  if (field_of(trainer.bytes, kModelTypeField, kUnigramModel).integer != kUnigramModel) {
    throw std::invalid_argument("its model is not Unigram");
  }
  model.charsmap = field_of(normalizer.bytes, kCharsmapField).bytes;
  return model;
}

}  // namespace reelflow::models::text
