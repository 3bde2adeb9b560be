#pragma once

#include <atomic>
#include <string>

#include "core/source.hpp"
#include "tui/feed/feed.hpp"
#include "tui/terminal.hpp"

namespace rdmatop::tui {

struct ViewOptions {
  TerminalStyle style;
  Duration interval = 1s;
  unsigned slow_sweep = 0;
  std::string recording_name;  ///< What the replay banner calls it.
  FeedOptions feed;
};

/// Shows `source` until the user quits, `stop` is set or the terminal closes. `first` is the Snapshot that has been
/// taken from a live Source already; a replay needs none.
Status run_view(Source& source, SnapshotPtr first, const ViewOptions& options, const std::atomic<bool>& stop);

}  // namespace rdmatop::tui
