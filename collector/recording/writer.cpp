#include "collector/recording/writer.hpp"

#include <fcntl.h>

#include <cerrno>
#include <map>
#include <tuple>

#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "os/files.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::collector {

struct RecordingWriter::State {
  struct WrittenList {
    std::shared_ptr<const QpTable> table;
    std::uint64_t number = 0;
  };

  std::string path;
  UniqueFd file;
  std::uint64_t bytes = 0;
  std::uint64_t lists_written = 0;
  std::map<std::string, WrittenList> list_by_device;

  Status write(std::string_view frames) {
    const Status written = write_all(file.get(), frames);
    if (written) {
      bytes += frames.size();
      return {};
    }
    // A torn frame would make zstd itself refuse the file.
    std::ignore = ::ftruncate(file.get(), static_cast<off_t>(bytes));
    return written.error().within(path);
  }
};

RecordingWriter::RecordingWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}
RecordingWriter::RecordingWriter(RecordingWriter&&) noexcept = default;
RecordingWriter& RecordingWriter::operator=(RecordingWriter&&) noexcept = default;
RecordingWriter::~RecordingWriter() = default;

Result<RecordingWriter> RecordingWriter::create(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644));
  if (!file && errno == EEXIST)
    return Error{path + " already exists, and a recording never overwrites", "choose another name", EEXIST};
  if (!file) return errno_error("cannot create " + path, errno);
  auto state = std::make_unique<State>(State{path, std::move(file)});
  if (const Status written = state->write(compress_frame(header_line())); !written) {
    ::unlink(path.c_str());
    return written.error();
  }
  return RecordingWriter(std::move(state));
}

Status RecordingWriter::append(const Snapshot& snapshot) {
  std::string frames;
  std::vector<std::optional<std::uint64_t>> numbers;
  std::map<std::string, State::WrittenList> lists;
  for (const Device& device : snapshot.devices) {
    std::optional<std::uint64_t>& number = numbers.emplace_back();
    if (!device.qp_table) continue;
    const auto last = state_->list_by_device.find(device.name);
    if (last != state_->list_by_device.end() &&
        (last->second.table == device.qp_table || last->second.table->qps == device.qp_table->qps)) {
      number = last->second.number;
    } else {
      number = ++state_->lists_written;
      frames += compress_frame(qp_list_line(*number, device.qp_table->qps));
    }
    lists[device.name] = {device.qp_table, *number};
  }
  TRY(state_->write(frames + compress_frame(sample_line(snapshot, numbers))));
  state_->list_by_device = std::move(lists);
  return {};
}

std::uint64_t RecordingWriter::bytes() const { return state_->bytes; }

}  // namespace rdmatop::collector
