#include "data/shard.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/hash.h"

// Reading one sample alone: an array's bytes are stored plain and uncompressed, each value in a page of
// its own. It therefore ends where its page ends, and Parquet's offset index says where that is.
namespace reelflow::data {
namespace {

constexpr const char* kFormatKey = "reelflow.format";
constexpr size_t kNameLength = 32;

enum Column { kKey, kSource, kNote, kChecksum, kBytes, kSize, kShape, kDtype, kColumns };

uint64_t checksum_of(const std::string& key, const std::string& note, const Array& array) {
  const std::string shape = fmt::format("{}", fmt::join(array.shape, ","));
  return hash64(array.bytes, hash64(fmt::format("{}\n{}\n{}\n{}", key, note, shape, array.dtype)));
}

std::shared_ptr<parquet::schema::GroupNode> schema_for(const std::string& tensor) {
  using parquet::LogicalType, parquet::Repetition, parquet::schema::GroupNode, parquet::schema::PrimitiveNode;
  const auto text = [](const std::string& name) {
    return PrimitiveNode::Make(name, Repetition::REQUIRED, LogicalType::String(), parquet::Type::BYTE_ARRAY);
  };
  const auto number = [](const std::string& name, bool is_signed = true) {
    return PrimitiveNode::Make(name, Repetition::REQUIRED, LogicalType::Int(64, is_signed),
                               parquet::Type::INT64);
  };
  parquet::schema::NodeVector fields = {text("key"), text("source"), text("note"), number("checksum", false)};
  if (!tensor.empty()) {
    const auto list = GroupNode::Make("list", Repetition::REPEATED, {number("element")});
    fields.insert(fields.end(),
                  {PrimitiveNode::Make(tensor + "_bytes", Repetition::REQUIRED, parquet::Type::BYTE_ARRAY),
                   number(tensor + "_size"),
                   GroupNode::Make(tensor + "_shape", Repetition::REQUIRED, {list}, LogicalType::List()),
                   text(tensor + "_dtype")});
  }
  return std::static_pointer_cast<GroupNode>(GroupNode::Make("schema", Repetition::REQUIRED, fields));
}

// Writes the next column. With a page size of one byte, a page ends after each batch.
template <typename Type>
void write_column(parquet::RowGroupWriter& group, const std::vector<typename Type::c_type>& values,
                  int64_t batch) {
  auto* column = static_cast<parquet::TypedColumnWriter<Type>*>(group.NextColumn());
  for (int64_t first = 0; first < std::ssize(values); first += batch) {
    column->WriteBatch(batch, nullptr, nullptr, &values[first]);
  }
}

void write_shapes(parquet::RowGroupWriter& group, const std::vector<Entry>& entries) {
  std::vector<int64_t> sides;
  std::vector<int16_t> continues;
  for (const Entry& entry : entries) {
    require(!entry.array.shape.empty(), "a stored array has an axis");
    sides.insert(sides.end(), entry.array.shape.begin(), entry.array.shape.end());
    continues.push_back(0);
    continues.resize(sides.size(), 1);
  }
  const std::vector<int16_t> present(sides.size(), 1);
  static_cast<parquet::Int64Writer*>(group.NextColumn())
      ->WriteBatch(std::ssize(sides), present.data(), continues.data(), sides.data());
}

std::shared_ptr<arrow::Buffer> to_parquet(const std::string& tensor, const std::vector<Entry>& entries) {
  std::vector<parquet::ByteArray> keys, sources, notes, bytes, dtypes;
  std::vector<int64_t> checksums, sizes;
  int64_t expected_size = 1 << 16;
  for (const Entry& entry : entries) {
    keys.emplace_back(entry.key);
    sources.emplace_back(entry.source);
    notes.emplace_back(entry.note);
    checksums.push_back(static_cast<int64_t>(checksum_of(entry.key, entry.note, entry.array)));
    bytes.emplace_back(entry.array.bytes);
    sizes.push_back(std::ssize(entry.array.bytes));
    dtypes.emplace_back(entry.array.dtype);
    expected_size += sizes.back() + std::ssize(entry.source) + std::ssize(entry.note) + 256;
  }

  parquet::WriterProperties::Builder properties;
  properties.disable_dictionary()->disable_statistics()->compression(parquet::Compression::UNCOMPRESSED);
  properties.data_pagesize(1)->enable_write_page_index()->enable_page_checksum();
  const auto sink = arrow::io::BufferOutputStream::Create(expected_size).ValueOrDie();
  const auto writer = parquet::ParquetFileWriter::Open(
      sink, schema_for(tensor), properties.build(),
      arrow::key_value_metadata({kFormatKey}, {std::to_string(kStoreFormat)}));
  parquet::RowGroupWriter& group = *writer->AppendRowGroup();
  const int64_t all = std::ssize(entries);
  for (const auto* text : {&keys, &sources, &notes}) write_column<parquet::ByteArrayType>(group, *text, all);
  write_column<parquet::Int64Type>(group, checksums, all);
  if (!tensor.empty()) {
    write_column<parquet::ByteArrayType>(group, bytes, 1);
    write_column<parquet::Int64Type>(group, sizes, all);
    write_shapes(group, entries);
    write_column<parquet::ByteArrayType>(group, dtypes, all);
  }
  writer->Close();
  return sink->Finish().ValueOrDie();
}

void expect_in_shard(bool holds, const char* otherwise) {
  if (!holds) throw parquet::ParquetException(otherwise);
}

// Calls take(entry, value) for each value of a column; a list has several for an entry.
template <typename Type, typename Take>
void read_column(parquet::RowGroupReader& group, Column column, std::vector<StoredEntry>& entries,
                 Take take) {
  const auto untyped = group.Column(column);
  expect_in_shard(untyped->type() == Type::type_num, "a column has the wrong type");
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(*untyped);
  size_t rows = 0;
  while (reader.HasNext()) {
    typename Type::c_type value{};
    int16_t present = 0, continues = 0;
    int64_t values = 0;
    reader.ReadBatch(1, &present, &continues, &value, &values);
    if (continues == 0) ++rows;
    if (column == kKey) entries.resize(rows);
    expect_in_shard(values == 1 && rows >= 1 && rows <= entries.size(), "a column has stray values");
    take(entries[rows - 1], value);
  }
  expect_in_shard(rows == entries.size(), "a column lacks values");
}

std::vector<StoredEntry> read_entries(parquet::ParquetFileReader& file, int64_t file_size) {
  const bool has_arrays = file.metadata()->num_columns() == kColumns;
  expect_in_shard(
      file.metadata()->num_row_groups() == 1 && (has_arrays || file.metadata()->num_columns() == kBytes),
      "its layout is wrong");
  const auto group = file.RowGroup(0);
  std::vector<StoredEntry> entries;
  const auto read_text = [&](Column column, std::string StoredEntry::* field) {
    read_column<parquet::ByteArrayType>(
        *group, column, entries,
        [&](StoredEntry& entry, parquet::ByteArray text) { entry.*field = std::string_view(text); });
  };
  const auto read_numbers = [&](Column column, auto take) {
    read_column<parquet::Int64Type>(*group, column, entries, take);
  };
  read_text(kKey, &StoredEntry::key);
  expect_in_shard(!entries.empty() && std::ssize(entries) == file.metadata()->num_rows(), "rows are missing");
  read_text(kNote, &StoredEntry::note);
  read_numbers(kChecksum, [](StoredEntry& entry, int64_t checksum) { entry.checksum = checksum; });
  if (!has_arrays) return entries;

  read_text(kDtype, &StoredEntry::dtype);
  read_numbers(kSize, [](StoredEntry& entry, int64_t size) { entry.size = size; });
  read_numbers(kShape, [](StoredEntry& entry, int64_t side) { entry.shape.push_back(side); });
  const auto indexes = file.GetPageIndexReader();
  const auto group_index = indexes ? indexes->RowGroup(0) : nullptr;
  const auto pages = group_index ? group_index->GetOffsetIndex(kBytes) : nullptr;
  expect_in_shard(pages && pages->page_locations().size() == entries.size(), "its page index is wrong");
  for (size_t row = 0; row < entries.size(); ++row) {
    const parquet::PageLocation& page = pages->page_locations()[row];
    StoredEntry& entry = entries[row];
    expect_in_shard(entry.size >= 0 && entry.size <= page.compressed_page_size && page.offset >= 0 &&
                        page.offset <= file_size - page.compressed_page_size,
                    "an array lies outside its page");
    entry.offset = page.offset + page.compressed_page_size - entry.size;
  }
  return entries;
}

}  // namespace

void check_format(int64_t format, const fs::path& path) {
  if (format <= kStoreFormat) return;
  throw UserError(
      {.subject = path,
       .cause = fmt::format("has store format {}, and this reelflow reads up to {}", format, kStoreFormat),
       .remedy = "upgrade reelflow, or set store to another folder"});
}

DamagedShard::DamagedShard(const fs::path& path, const std::string& sign)
    : UserError({.subject = path,
                 .cause = fmt::format("is damaged ({})", sign),
                 .remedy = "delete it and run the same command again, which rebuilds what it held"}) {}

fs::path write_shard(const fs::path& folder, const std::string& tensor, const std::vector<Entry>& entries) {
  require(!entries.empty(), "a shard has an entry");
  const auto buffer = to_parquet(tensor, entries);
  const auto bytes = static_cast<std::string_view>(*buffer);
  fs::path path = folder / fmt::format("{:016x}{:016x}.parquet", hash64(bytes, 0), hash64(bytes, 1));
  write_file_atomically(path, bytes);
  return path;
}

std::vector<fs::path> list_shards(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> shards;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const std::string name = path.filename();
    if (name.find_first_not_of("0123456789abcdef") == kNameLength && name.substr(kNameLength) == ".parquet") {
      shards.push_back(path);
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) throw_file_error(folder, "read", error.value());
  std::ranges::sort(shards);
  return shards;
}

std::vector<StoredEntry> read_shard_index(const fs::path& path) {
  // Opened by us, so that a file that may not be read is not taken for a damaged one.
  const File file(path, File::Mode::kRead);
  const int own_descriptor = dup(file.descriptor());
  if (own_descriptor < 0) throw_file_error(path, "read", errno);
  try {
    PARQUET_ASSIGN_OR_THROW(const auto source, arrow::io::ReadableFile::Open(own_descriptor));
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    const auto reader = parquet::ParquetFileReader::Open(source, properties);
    const auto& labels = reader->metadata()->key_value_metadata();
    expect_in_shard(labels && labels->Contains(kFormatKey), "it names no format");
    check_format(std::strtol(labels->Get(kFormatKey)->c_str(), nullptr, 10), path);
    return read_entries(*reader, file.size());
  } catch (const parquet::ParquetException& error) {
    throw DamagedShard(path, error.what());
  }
}

Array read_array(const File& shard, const StoredEntry& entry) {
  const std::shared_ptr<char[]> bytes(new char[entry.size]);
  for (int64_t done = 0; done < entry.size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(shard.descriptor(), bytes.get() + done, entry.size - done, entry.offset + done));
    if (count < 0) throw_file_error(shard.path(), "read", errno);
    if (count == 0) throw DamagedShard(shard.path(), "it is cut short");
    done += count;
  }
  Array array{entry.shape, entry.dtype, {bytes.get(), static_cast<size_t>(entry.size)}, bytes};
  if (checksum_of(entry.key, entry.note, array) != entry.checksum) {
    throw DamagedShard(shard.path(), "an entry does not match its checksum");
  }
  return array;
}

}  // namespace reelflow::data
