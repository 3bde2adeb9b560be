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

Result<RecordingWriter> RecordingWriter::create(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644));
  if (!file && errno == EEXIST)
    return Error{path + " already exists, and a recording never overwrites", "choose another name", EEXIST};
  if (!file) return errno_error("cannot create " + path, errno);
  RecordingWriter writer(path, std::move(file));
  if (const Status written = writer.write(compress_frame(header_line())); !written) {
    ::unlink(path.c_str());
    return written.error();
  }
  return writer;
}

Status RecordingWriter::append(const Snapshot& snapshot) {
  std::string frames;
  std::vector<std::optional<std::uint64_t>> numbers;
  std::map<std::string, WrittenList> lists;
  for (const Device& device : snapshot.devices) {
    std::optional<std::uint64_t>& number = numbers.emplace_back();
    if (!device.qp_table) continue;
    const auto last = list_by_device_.find(device.name);
    if (last != list_by_device_.end() &&
        (last->second.table == device.qp_table || last->second.table->qps == device.qp_table->qps)) {
      number = last->second.number;
    } else {
      number = ++lists_written_;
      frames += compress_frame(qp_list_line(*number, device.qp_table->qps));
    }
    lists[device.name] = {device.qp_table, *number};
  }
  TRY(write(frames + compress_frame(sample_line(snapshot, numbers))));
  list_by_device_ = std::move(lists);
  return {};
}

}  // namespace rdmatop::collector
