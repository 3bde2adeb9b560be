#include "collector/recording/bundle.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "collector/recording/format.hpp"
#include "os/archive_reader.hpp"
#include "os/decompress.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

bool is_bundle(const std::string& path) {
  std::error_code ignored;
  auto bytes = std::filesystem::is_regular_file(path, ignored) ? open_bytes(path).value_or(nullptr) : nullptr;
  const auto content = bytes ? decompress(std::move(bytes), Compression::Zstd).value_or(nullptr) : nullptr;
  return content && is_archive(content->head());
}

Result<std::string> read_bundled_recording(const std::string& path) {
  constexpr std::size_t kMaxBundleFiles = 100;
  UnpackLimits limits(1, kMaxBundleFiles);
  auto file = limits.count_input(TRY(open_bytes(path)));
  auto content = TRY(decompress_within(std::move(file), limits));
  const auto archive = TRY(open_archive(std::move(content), path, limits));
  while (const std::optional<ArchiveMember> member = archive->next()) {
    if (base_name(member->name) == kBundledRecording) return read_all(*member->bytes, kLargestRecording);
  }
  return archive->damage().value_or(
      Error{fmt::format("the archive has no {}", kBundledRecording), "unpack it, and name the recording in it"});
}

}  // namespace rdmatop::collector
