#include "os/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <utility>

#include "core/text.hpp"
#include "os/files.hpp"
#include "os/libarchive.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kArchivePieceBytes = 128 << 10;
/// A zip that is not a file of its own is read by its index if it is no larger than this.
constexpr std::size_t kMaxZipInMemory = 32 << 20;
constexpr std::size_t kMaxMemberName = 1024;
/// The year 2200; WallTime ends soon after.
constexpr time_t kLatestMemberTime = 7'258'118'400;
constexpr std::string_view kZipMemberMagic = "PK\x03\x04";

bool is_zip(std::string_view head) { return head.starts_with(kZipMemberMagic) || head.starts_with("PK\x05\x06"); }

/// By the checksum of the first header, since the oldest format has no magic number.
bool is_tar(std::string_view head) {
  constexpr std::size_t kHeaderBytes = 512, kSumAt = 148, kSumBytes = 8;
  if (head.size() < kHeaderBytes) return false;
  const std::string_view field = trim(head.substr(kSumAt, kSumBytes));
  unsigned written = 0, sum = 0;
  if (std::from_chars(field.data(), field.data() + field.size(), written, 8).ec != std::errc()) return false;
  for (std::size_t i = 0; i < kHeaderBytes; ++i)
    sum += static_cast<unsigned char>(i >= kSumAt && i < kSumAt + kSumBytes ? ' ' : head[i]);
  return sum == written && head.substr(0, kHeaderBytes).find('\0') != std::string_view::npos;
}

/// Nothing for the files in which macOS keeps attributes.
std::optional<std::string> member_name(std::string_view stored) {
  std::string name;
  bool is_attributes = false;
  for (const std::string_view part :
       split(stored.substr(stored.size() - std::min(stored.size(), kMaxMemberName)), '/')) {
    if (part.empty() || part == "." || part == "..") continue;
    if (part == "__MACOSX") return std::nullopt;
    is_attributes = part.starts_with("._");
    name.append(name.empty() ? "" : "/").append(part);
  }
  if (is_attributes) return std::nullopt;
  return name.empty() ? "unnamed" : name;
}

/// libarchive converts names to the thread's locale, and loses those that the "C" locale cannot hold.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const auto utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(before_); }

 private:
  locale_t before_;
};

class TarOrZip final : public ArchiveReader {
 public:
  TarOrZip(std::unique_ptr<PeekableStream> source, UnpackLimits& limits)
      : is_zip_(is_zip(source->head())), source_(std::move(source)), limits_(limits) {}

  Status open(const std::string& path) {
    if (!reader_) return Error{"no memory for libarchive"};
    if (is_zip_) {
      ARCHIVE_API(read_support_format_zip)(reader_.get());
    } else {
      ARCHIVE_API(read_support_format_tar)(reader_.get());
      // This also reads on to the checksum at the end of a compressed archive.
      ARCHIVE_API(read_set_format_option)(reader_.get(), "tar", "read_concatenated_archives", "1");
    }
    if (is_zip_ && !path.empty()) open_zip_file(path);
    if (file_) ARCHIVE_API(read_set_seek_callback)(reader_.get(), seek);
    has_index_ = file_ || (is_zip_ && read_whole_source());
    const int result = has_index_ && !file_ ? ARCHIVE_API(read_open_memory)(reader_.get(), start_.data(), start_.size())
                                            : ARCHIVE_API(read_open)(reader_.get(), this, nullptr, feed, nullptr);
    return result == ARCHIVE_OK ? Status() : cut_or_damaged();
  }

  std::optional<ArchiveMember> next() override {
    const Utf8Locale locale;
    while (!ended_ && limits_.add_entry()) {
      if (is_zip_ && !has_index_) read_rest_of_member();
      if (limits_.refusal()) break;
      archive_entry* entry = nullptr;
      int result = ARCHIVE_RETRY;
      // After a damaged tar header, libarchive tries each block until it finds the next one.
      while ((result = ARCHIVE_API(read_next_header)(reader_.get(), &entry)) == ARCHIVE_RETRY) note_damage();
      ended_ = result == ARCHIVE_EOF || result == ARCHIVE_FATAL;
      if (result < ARCHIVE_WARN || (ended_ && source_error_)) note_damage();
      // An index that is wholly damaged reads as an empty one.
      if (has_index_ && ended_ && (result == ARCHIVE_FATAL || !has_entries_) && resume_without_index()) {
        ended_ = false;
        note_damage();
      }
      member_ = {.ended = result != ARCHIVE_OK && result != ARCHIVE_WARN};
      if (member_.ended) continue;
      has_entries_ = true;
      if (std::optional<ArchiveMember> member = start_member(entry))
        return limits_.add_member() ? std::move(member) : std::nullopt;
    }
    return std::nullopt;
  }

  std::optional<Error> damage() const override { return damage_; }

 private:
  class MemberBytes final : public ByteStream {
   public:
    explicit MemberBytes(TarOrZip& owner) : owner_(owner) {}
    Result<std::size_t> read(char* into, std::size_t size) override { return owner_.read_member(into, size); }

   private:
    TarOrZip& owner_;
  };

  struct OpenMember {
    bool ended = true;
    la_int64_t given = 0, block_at = 0;  ///< They differ in the hole of a sparse file.
    std::string_view block;
    std::optional<Error> error;
  };

  void open_zip_file(const std::string& path) {
    UniqueFd file = open_for_reading(path);
    std::array<char, 4> magic{};
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0 || ::pread(file.get(), magic.data(), magic.size(), 0) < 0) return;
    if (!is_zip({magic.data(), magic.size()})) return;  // The file is a compressed zip.
    file_ = std::move(file);
    uncounted_ = static_cast<std::uint64_t>(status.st_size);
  }

  bool read_whole_source() {
    while (start_.size() < kMaxZipInMemory - piece_.size()) {
      const std::string_view piece = read_piece();
      if (piece.empty()) return !source_error_;
      start_ += piece;
    }
    return false;
  }

  /// libarchive gives up on a zip at a damaged index or header. This starts it again at the next member.
  bool resume_without_index() {
    const la_int64_t from = has_entries_ ? ARCHIVE_API(filter_bytes)(reader_.get(), -1) + 1 : 0;
    reader_.reset(ARCHIVE_API(read_new)());
    has_index_ = has_fed_ = false;
    if (!reader_ || (file_ && ::lseek(file_.get(), from, SEEK_SET) < 0)) return false;
    start_.erase(0, static_cast<std::size_t>(from));
    while (!contains(start_, kZipMemberMagic)) {
      const std::string_view piece = read_piece();
      if (piece.empty()) return false;
      start_.erase(0, start_.size() - std::min(start_.size(), kZipMemberMagic.size())).append(piece);
    }
    start_.erase(0, start_.find(kZipMemberMagic));
    ARCHIVE_API(read_support_format_zip_streamable)(reader_.get());
    return ARCHIVE_API(read_open)(reader_.get(), this, nullptr, feed, nullptr) == ARCHIVE_OK;
  }

  /// Empty at the end, and after an error.
  std::string_view read_piece() {
    if (source_error_) return {};
    const Result<std::size_t> got = file_ ? read_zip_file() : source_->read(piece_.data(), piece_.size());
    if (!got) source_error_ = got.error();
    return {piece_.data(), got ? *got : 0};
  }

  Result<std::size_t> read_zip_file() {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(file_.get(), piece_.data(), piece_.size()));
    if (got < 0) return Error{errno_text(errno)};
    // Members can overlap, and bytes that are read again must not raise the limit.
    const std::uint64_t counted = std::min(static_cast<std::uint64_t>(got), uncounted_);
    uncounted_ -= counted;
    limits_.add_input(counted);
    return static_cast<std::size_t>(got);
  }

  static la_ssize_t feed(archive* /*reader*/, void* data, const void** block) {
    auto& self = *static_cast<TarOrZip*>(data);
    const bool is_first = !std::exchange(self.has_fed_, true);
    const std::string_view piece = is_first && !self.start_.empty() ? std::string_view(self.start_) : self.read_piece();
    *block = piece.data();
    return static_cast<la_ssize_t>(piece.size());
  }

  static la_int64_t seek(archive* /*reader*/, void* data, la_int64_t offset, int whence) {
    const off_t at = ::lseek(static_cast<TarOrZip*>(data)->file_.get(), offset, whence);
    return at < 0 ? ARCHIVE_FATAL : at;
  }

  std::optional<ArchiveMember> start_member(archive_entry* entry) {
    if (ARCHIVE_API(entry_is_data_encrypted)(entry) != 0) member_ = {.error = Error{"it is encrypted"}};
    if (ARCHIVE_API(entry_filetype)(entry) != AE_IFREG || ARCHIVE_API(entry_hardlink)(entry) != nullptr) return {};
    const char* stored = ARCHIVE_API(entry_pathname)(entry);
    std::optional<std::string> name = member_name(stored != nullptr ? stored : "");
    if (!name) return {};
    ArchiveMember member{.name = *std::move(name), .bytes = std::make_unique<MemberBytes>(*this)};
    const time_t seconds = ARCHIVE_API(entry_mtime)(entry);
    if (ARCHIVE_API(entry_mtime_is_set)(entry) != 0 && seconds >= 0 && seconds < kLatestMemberTime)
      member.modified = WallTime(std::chrono::seconds(seconds));
    return member;
  }

  /// archive_read_data() would drop the text just before the damage.
  void read_block() {
    const void* block = nullptr;
    std::size_t length = 0;
    la_int64_t offset = member_.given;
    const int result = ARCHIVE_API(read_data_block)(reader_.get(), &block, &length, &offset);
    member_.ended = result != ARCHIVE_OK;
    if (result >= ARCHIVE_WARN) member_.block_at = offset;
    if (result == ARCHIVE_OK || result == ARCHIVE_WARN) member_.block = {static_cast<const char*>(block), length};
    if (result >= ARCHIVE_OK) return;
    const char* reason = ARCHIVE_API(error_string)(reader_.get());
    const bool is_unsupported = reason != nullptr && std::string_view(reason).starts_with("Unsupported");
    member_.error = is_unsupported ? Error{"libarchive cannot undo its compression"}
                                   : source_error_.value_or(Error{"it is cut short or damaged"});
  }

  Result<std::size_t> read_member(char* into, std::size_t size) {
    while (!member_.ended && member_.block.empty() && member_.block_at <= member_.given) read_block();
    const bool in_hole = member_.block_at > member_.given;
    std::size_t count = 0;
    if (in_hole) {
      count = std::min(size, static_cast<std::size_t>(member_.block_at - member_.given));
      std::fill_n(into, count, '\0');
    } else {
      count = member_.block.copy(into, size);
      member_.block.remove_prefix(count);
    }
    member_.given += static_cast<la_int64_t>(count);
    if (in_hole || is_zip_) TRY(limits_.add_output(count));
    if (count == 0 && member_.error) return *member_.error;
    return count;
  }

  /// Without the index, libarchive may have to expand a member to find its end, and would do so with no limit.
  void read_rest_of_member() {
    while (!member_.ended && limits_.add_output(member_.block.size())) read_block();
  }

  Error cut_or_damaged() const {
    return source_error_.value_or(
        Error{fmt::format("the {} archive is cut short or damaged", is_zip_ ? "zip" : "tar")});
  }

  void note_damage() {
    if (!damage_) damage_ = cut_or_damaged();
  }

  bool is_zip_;
  ByteStreamPtr source_;
  UnpackLimits& limits_;
  UniqueFd file_;  ///< Read in place of `source_`.
  std::uint64_t uncounted_ = 0;
  std::string start_;  ///< What was taken from `source_` before libarchive began.
  std::string piece_ = std::string(kArchivePieceBytes, '\0');
  bool has_index_ = false, has_fed_ = false, has_entries_ = false, ended_ = false;
  std::optional<Error> source_error_, damage_;
  OpenMember member_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{ARCHIVE_API(read_new)(), ARCHIVE_API(read_free)};
};

}  // namespace

bool is_archive(std::string_view head) { return is_zip(head) || is_tar(head); }

bool is_zip_of_tensors(std::string_view head) {
  constexpr std::size_t kNameLengthAt = 26, kNameAt = 30;
  if (!is_zip(head) || head.size() < kNameAt) return false;
  const std::string_view first = head.substr(kNameAt, static_cast<unsigned char>(head[kNameLengthAt]));
  return first.ends_with("/data.pkl") || first.ends_with(".npy");
}

Result<std::unique_ptr<ArchiveReader>> open_archive(std::unique_ptr<PeekableStream> bytes, const std::string& path,
                                                    UnpackLimits& limits) {
  TRY(libarchive().status());
  auto reader = std::make_unique<TarOrZip>(std::move(bytes), limits);
  TRY(reader->open(path));
  return std::unique_ptr<ArchiveReader>(std::move(reader));
}

}  // namespace rdmatop
