#include "os/archive_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "os/libarchive.hpp"

namespace rdmatop {

Status write_tar_gz(int fd, const std::vector<ArchivedFile>& files, WallTime modified) {
  TRY(libarchive().status());
  const std::unique_ptr<archive, int (*)(archive*)> tar(ARCHIVE_API(write_new)(), ARCHIVE_API(write_free));
  const auto failure = [&] { return errno_error("cannot write", ARCHIVE_API(errno)(tar.get())); };
  ARCHIVE_API(write_add_filter_gzip)(tar.get());
  ARCHIVE_API(write_set_format_pax_restricted)(tar.get());
  if (ARCHIVE_API(write_open_fd)(tar.get(), fd) != ARCHIVE_OK) return failure();
  for (const ArchivedFile& file : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(ARCHIVE_API(entry_new)(),
                                                                         ARCHIVE_API(entry_free));
    ARCHIVE_API(entry_set_pathname)(entry.get(), file.name.c_str());
    ARCHIVE_API(entry_set_mode)(entry.get(), AE_IFREG | 0644);
    ARCHIVE_API(entry_set_size)(entry.get(), static_cast<la_int64_t>(file.content.size()));
    ARCHIVE_API(entry_set_mtime)(entry.get(), static_cast<time_t>(to_unix_seconds(modified)), 0);
    if (ARCHIVE_API(write_header)(tar.get(), entry.get()) != ARCHIVE_OK) return failure();
    for (std::string_view rest = file.content; !rest.empty();) {
      const la_ssize_t written = ARCHIVE_API(write_data)(tar.get(), rest.data(), rest.size());
      if (written <= 0) return failure();
      rest.remove_prefix(written);
    }
  }
  return ARCHIVE_API(write_close)(tar.get()) == ARCHIVE_OK ? Status() : failure();
}

}  // namespace rdmatop
