#include "collector/recording/records.hpp"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <optional>

#include "collector/recording/sample_numbers.hpp"
#include "core/text.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::string_view kHistoryHeaderStart = R"({"format":"rdmatop-history","version":)";
constexpr std::uint64_t kHistoryVersion = 2;
constexpr std::size_t kChecksumBytes = 4, kTimeBytes = 6, kRecordHeadBytes = kChecksumBytes + 1 + kTimeBytes;
/// Each may cost a pass over the rest of the file.
constexpr std::size_t kMaxBadRecords = 1000;

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes += static_cast<char>(value & 0xff);
  return bytes;
}

std::string checksum_of(std::string_view bytes) {
  return little_endian(::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), kChecksumBytes);
}

std::optional<Record> record_at_start(std::string_view bytes) {
  constexpr std::uint64_t kLatestTime = (std::uint64_t{1} << 62) / kHistoryTimeUnit;
  if (bytes.size() < kRecordHeadBytes) return std::nullopt;
  const std::string_view rest = bytes.substr(kRecordHeadBytes);
  const std::size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
  if (ZSTD_isError(size) != 0 || !bytes.starts_with(checksum_of(bytes.substr(kChecksumBytes, 1 + kTimeBytes + size))))
    return std::nullopt;
  std::uint64_t time = 0;
  for (std::size_t i = 1; i <= kTimeBytes; ++i)
    time = time << 8 | static_cast<unsigned char>(bytes[kRecordHeadBytes - i]);
  if (time > kLatestTime) return std::nullopt;
  return Record{static_cast<RecordKind>(bytes[kChecksumBytes]), WallTime(Duration(time * kHistoryTimeUnit)),
                std::string(rest.substr(0, size))};
}

Status skip_history_header(std::string_view& bytes) {
  const std::string header = history_header();
  if (bytes.starts_with(header)) {
    bytes.remove_prefix(header.size());
    return {};
  }
  const std::string_view rest = bytes.substr(kHistoryHeaderStart.size());
  const std::uint64_t version = parse_unsigned(rest.substr(0, rest.find_first_of(",}"))).value_or(0);
  if (version <= kHistoryVersion) return Error{"the header of the history file is damaged"};
  return Error{fmt::format("a history of format version {}, newer than version {} that this rdmatop reads", version,
                           kHistoryVersion),
               "open it with a newer rdmatop"};
}

}  // namespace

std::string history_header() { return fmt::format("{}{}}}\n", kHistoryHeaderStart, kHistoryVersion); }

std::string bytes_of(const Record& record) {
  const auto time = static_cast<std::uint64_t>(record.time.time_since_epoch().count()) / kHistoryTimeUnit;
  const std::string checked = static_cast<char>(record.kind) + little_endian(time, kTimeBytes) + record.frame;
  return checksum_of(checked) + checked;
}

bool has_history_header(std::string_view bytes) {
  const auto content = decompress(stream_of(bytes));
  return content && (*content)->head().starts_with(kHistoryHeaderStart);
}

Result<LineScan> scan_records(std::string_view bytes, const std::function<Status(Record)>& take) {
  LineScan scan;
  std::string unwrapped;
  if (!bytes.starts_with(kHistoryHeaderStart)) {
    unwrapped = TRY(unwrap(bytes, Compression::None, scan.problem));
    bytes = unwrapped;
  }
  bool in_damage = false, has_first_line = false;
  for (std::size_t bad = 0; !bytes.empty() && bad < kMaxBadRecords;) {
    // Files that were joined end to end are one.
    if (bytes.starts_with(kHistoryHeaderStart)) {
      TRY(skip_history_header(bytes));
      continue;
    }
    std::optional<Record> record = record_at_start(bytes);
    if (!record) {
      ++bad;
      in_damage = true;
      has_first_line = false;
      const std::size_t next = bytes.find(kZstdMagic, kRecordHeadBytes + 1);
      bytes.remove_prefix(next == std::string_view::npos ? bytes.size() : next - kRecordHeadBytes);
      continue;
    }
    bytes.remove_prefix(kRecordHeadBytes + record->frame.size());
    if (std::exchange(in_damage, false)) ++scan.damaged_parts;
    has_first_line = has_first_line || record->kind == RecordKind::FirstLine;
    if (has_first_line || record->kind == RecordKind::QpList) TRY(take(*std::move(record)));
  }
  scan.torn_end = in_damage && bytes.empty();
  if (!bytes.empty()) scan.problem = "the rest of the file is too damaged to read";
  return scan;
}

}  // namespace rdmatop::collector
