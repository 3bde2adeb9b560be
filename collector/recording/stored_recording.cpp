#include "collector/recording/stored_recording.hpp"

#include <fmt/format.h>

#include <utility>

#include "catalog/port_roles.hpp"
#include "collector/recording/frames.hpp"
#include "core/units.hpp"

namespace rdmatop::collector {

StoredRecording::StoredRecording(std::deque<StoredFile> files, UnknownNamesHandler on_unknown_names)
    : files_(std::move(files)), on_unknown_names_(std::move(on_unknown_names)) {
  for (const StoredFile& file : files_) {
    for (const StoredFile::Sample& sample : file.samples) places_.push_back({&file, &sample});
  }
}

WallTime StoredRecording::time_at(std::size_t index) const { return places_.at(index).sample->time; }

bool StoredRecording::repeats(std::size_t index) const {
  const StoredFile::Sample& sample = *places_.at(index).sample;
  return sample.records && (*sample.records)[sample.record].kind == RecordKind::Times;
}

Result<DecodedSample> StoredRecording::decode(const StoredFile::Sample& sample,
                                              std::set<std::string>& unknown_names) const {
  if (!sample.records) return parse_sample(TRY(decompress_frame(sample.frame)), unknown_names);
  if (std::exchange(decoded_records_, nullptr) != sample.records.get() || next_record_ > sample.record + 1)
    next_record_ = 0;
  while (next_record_ <= sample.record) TRY(decoder_.advance((*sample.records)[next_record_++]));
  decoded_records_ = sample.records.get();
  return decoder_.sample(unknown_names);
}

Result<std::shared_ptr<const QpTable>> StoredRecording::with_qps(const Device& device, const QpTableField& field,
                                                                 const std::string& frame,
                                                                 std::set<std::string>& unknown_names) const {
  const QpTable& head = *(device.*field.member);
  DecodedTable& last = last_tables_[{device.name, field.key}];
  if (last.frame == &frame && last.table->newest_read_at == head.newest_read_at) return last.table;
  auto table = std::make_shared<QpTable>(head);
  if (last.frame == &frame) {
    table->qps = last.table->qps;
  } else {
    const std::string line = TRY(decompress_frame(frame));
    table->qps = TRY(parse_qp_list(line, unknown_names));
  }
  last = {&frame, std::move(table)};
  return last.table;
}

Result<SnapshotPtr> StoredRecording::at(std::size_t index) const {
  const Place& place = places_.at(index);
  const std::lock_guard lock(mutex_);
  std::set<std::string> unknown_names;
  auto sample = decode(*place.sample, unknown_names);
  if (!sample) {
    return sample.error().within(
        fmt::format("{}: the sample of {} is damaged", place.file->name, format_date_time(place.sample->time)));
  }
  for (const auto& [index_of_device, field, number] : sample->qp_lists) {
    Device& device = sample->snapshot.devices[index_of_device];
    const auto list = place.file->qp_lists.find({place.sample->part, number});
    // A list that was lost leaves the QPs unknown, and the rest of the sample intact.
    device.*field.member = list == place.file->qp_lists.end()
                               ? nullptr
                               : with_qps(device, field, list->second, unknown_names).value_or(nullptr);
  }
  assign_roles(sample->snapshot.devices);
  if (!unknown_names.empty() && on_unknown_names_) on_unknown_names_({unknown_names.begin(), unknown_names.end()});
  return SnapshotPtr(std::make_shared<const Snapshot>(std::move(sample->snapshot)));
}

}  // namespace rdmatop::collector
