#include "nn/safetensors.h"

#include <ATen/ops/from_blob.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"

namespace reelflow::nn {
namespace {

constexpr uint64_t kLargestHeader = 100'000'000;  // The format's own limit.
constexpr int64_t kLengthBytes = sizeof(uint64_t);
constexpr const char* kMetadataKey = "__metadata__";

struct NamedType {
  std::string_view name;
  at::ScalarType type;
};
constexpr std::array<NamedType, 12> kTypes = {{{"F64", at::kDouble},
                                               {"F32", at::kFloat},
                                               {"F16", at::kHalf},
                                               {"BF16", at::kBFloat16},
                                               {"F8_E4M3", at::kFloat8_e4m3fn},
                                               {"F8_E5M2", at::kFloat8_e5m2},
                                               {"I64", at::kLong},
                                               {"I32", at::kInt},
                                               {"I16", at::kShort},
                                               {"I8", at::kChar},
                                               {"U8", at::kByte},
                                               {"BOOL", at::kBool}}};

[[noreturn]] void refuse(const fs::path& path, const std::string& cause) {
  throw UserError({.subject = path, .cause = cause, .remedy = "restore the file, or download it again"});
}

std::shared_ptr<char> map_file(const File& file, int64_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) throw_file_error(file.path(), "mapped", errno);
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

at::Tensor view_tensor(const fs::path& path, const std::string& name, const Json& entry,
                       const std::shared_ptr<char>& data, int64_t data_size) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kTypes, type_name, &NamedType::name);
  if (type == kTypes.end()) refuse(path, fmt::format("{} has the unknown type {}", name, type_name));

  const auto shape = entry.at("shape").get<std::vector<int64_t>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<int64_t, 2>>();
  const auto element = static_cast<int64_t>(at::elementSize(type->type));
  int64_t bytes = element;
  bool sound = begin >= 0 && begin <= end;
  for (const int64_t side : shape) sound = sound && side >= 0 && !__builtin_mul_overflow(bytes, side, &bytes);
  if (!sound || bytes != end - begin)
    refuse(path, fmt::format("the shape of {} does not match its bytes", name));
  if (end > data_size)
    refuse(path, fmt::format("is cut short: {} ends {} bytes past it", name, end - data_size));

  const auto view = [&](at::IntArrayRef sizes, at::ScalarType as) {
    return at::from_blob(data.get() + begin, sizes, [data](void*) {}, at::TensorOptions(as));
  };
  // The format allows any offset, but a misaligned value cannot be read in place.
  const bool aligned = reinterpret_cast<uintptr_t>(data.get() + begin) % element == 0;
  return aligned ? view(shape, type->type) : view({bytes}, at::kByte).clone().view(type->type).view(shape);
}

}  // namespace

TensorFile read_safetensors(const fs::path& path) {
  const File file(path, File::Mode::kRead);
  const int64_t size = file.size();
  if (size < kLengthBytes) refuse(path, "is too short to be a safetensors file");
  const std::shared_ptr<char> mapped = map_file(file, size);

  uint64_t header_size = 0;
  std::memcpy(&header_size, mapped.get(), kLengthBytes);
  if (header_size > std::min<uint64_t>(kLargestHeader, size - kLengthBytes)) {
    refuse(path, "is not a safetensors file, or is cut short");
  }
  const Json header = parse_json({mapped.get() + kLengthBytes, header_size}, path);
  if (!header.is_object()) refuse(path, "is not a safetensors file");

  const int64_t data_start = kLengthBytes + static_cast<int64_t>(header_size);
  const std::shared_ptr<char> data(mapped, mapped.get() + data_start);
  TensorFile contents;
  for (const auto& [name, entry] : header.items()) {
    try {
      if (name != kMetadataKey) {
        contents.tensors[name] = view_tensor(path, name, entry, data, size - data_start);
      } else if (!entry.is_null()) {
        contents.metadata = entry.get<Metadata>();
      }
    } catch (const Json::exception&) {
      refuse(path, fmt::format("the header's entry for {} is malformed", name));
    }
  }
  return contents;
}

std::string write_safetensors(const fs::path& path, const NamedTensors& tensors, const Metadata& metadata) {
  // Wider types go first, so that every tensor is aligned.
  std::vector<std::pair<std::string, at::Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater{},
                           [](const auto& named) { return named.second.itemsize(); });

  Json header = {{kMetadataKey, metadata}};
  header[kMetadataKey]["format"] = "pt";
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const auto* type = std::ranges::find(kTypes, tensor.scalar_type(), &NamedType::type);
    require(type != kTypes.end(), "a written tensor has a safetensors type");
    header[name] = {{"dtype", type->name},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t length = text.size();

  File file(path, File::Mode::kReplace);
  Digest digest;
  const auto write = [&](std::string_view bytes) {
    file.write(bytes);
    digest.add(bytes);
  };
  write({reinterpret_cast<const char*>(&length), sizeof length});
  write(text);
  for (const auto& [name, tensor] : ordered) {
    const at::Tensor host = tensor.cpu().contiguous();
    write({static_cast<const char*>(host.const_data_ptr()), host.nbytes()});
  }
  return digest.hex();
}

}  // namespace reelflow::nn
