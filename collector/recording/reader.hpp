#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"

namespace rdmatop::collector {

struct OpenedRecording {
  std::shared_ptr<const Recording> recording;
  std::vector<std::string> warnings;  ///< About damaged parts that were passed over.
};

/// The part of a recording to keep. `last` counts back from the end of the recording.
struct TimeRange {
  std::optional<WallTime> from, to;
  std::optional<Duration> last;
};

/// Opens a recording, or a history folder as one recording. With no sample in `range` it fails with ENODATA.
Result<OpenedRecording> open_recording(const std::string& path, const TimeRange& range = {});
/// The same for the bytes of a recording; `name` is for messages.
Result<OpenedRecording> open_recording_bytes(std::string_view bytes, const std::string& name);

}  // namespace rdmatop::collector
