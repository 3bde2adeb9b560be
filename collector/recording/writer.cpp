#include "collector/recording/writer.hpp"

#include <fcntl.h>

#include <cerrno>
#include <tuple>

#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {

Status RecordingWriter::write(std::string_view frames) {
  if (const Status written = write_all(file_.get(), frames); !written) {
    // The zstd program refuses a file that ends in a partial frame.
    std::ignore = ::ftruncate(file_.get(), static_cast<off_t>(bytes_));
    return written.error().within(path_);
  }
  bytes_ += frames.size();
  return {};
}

Result<RecordingWriter> RecordingWriter::create(const std::string& path, RecordingFormat format) {
  UniqueFd file = TRY(create_new_file(path, O_APPEND));
  Result<RecordingWriter> writer = start(std::move(file), path, format);
  if (!writer) ::unlink(path.c_str());
  return writer;
}

Result<RecordingWriter> RecordingWriter::start(UniqueFd file, const std::string& name, RecordingFormat format) {
  RecordingWriter writer(name, std::move(file));
  if (format == RecordingFormat::Differences) writer.differences_.emplace();
  TRY(writer.write(writer.differences_ ? history_header() : compress_frame(header_line())));
  return writer;
}

Status RecordingWriter::append(const Snapshot& snapshot) {
  std::string frames;
  std::vector<QpListReference> references;
  WrittenLists lists;
  for (std::size_t i = 0; i < snapshot.devices.size(); ++i) {
    for (const QpTableField& field : kQpTableFields) {
      const auto& table = snapshot.devices[i].*field.member;
      if (!table) continue;
      const WrittenLists::key_type key{snapshot.devices[i].name, field.key};
      const auto last = last_lists_.find(key);
      const bool same =
          last != last_lists_.end() && (last->second.table == table || last->second.table->qps == table->qps);
      const std::uint64_t number = same ? last->second.number : ++lists_written_;
      if (!same) {
        const std::string frame = compress_frame(qp_list_line(number, table->qps));
        frames += differences_ ? bytes_of({RecordKind::QpList, snapshot.wall_time, frame}) : frame;
      }
      references.push_back({i, field, number});
      lists[key] = {table, number};
    }
  }
  frames += differences_ ? bytes_of(differences_->encode(snapshot, references))
                         : compress_frame(sample_line(snapshot, references));
  Status written = write(frames);
  if (written) last_lists_ = std::move(lists);
  // The next sample must not depend on one that was lost.
  if (!written && differences_) differences_.emplace();
  return written;
}

}  // namespace rdmatop::collector
