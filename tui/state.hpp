#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/thresholds.hpp"
#include "tui/frame.hpp"
#include "tui/line.hpp"
#include "tui/view_request.hpp"

namespace rdmatop::tui {

/// A screen has one or two pages, and a page has one table.
enum class Page { Overview, Counters, Settings, Processes, Jobs, Qps, Srqs, Findings, Unchecked, Probes, Links, Peers };
inline constexpr std::size_t kPageCount = static_cast<std::size_t>(Page::Peers) + 1;

/// What a row is about. It identifies the row from one sample to the next, and says what Enter opens.
struct Subject {
  std::string device;
  std::optional<int> port;
  std::optional<int> pid;
  std::string name;
  std::int64_t number = 0;

  bool operator==(const Subject&) const = default;
};

/// The rows that were last drawn. This is the only state that drawing changes.
struct Viewport {
  std::size_t top = 0;
  std::size_t rows = 0;
};

/// How the user has arranged a table.
struct Cursor {
  std::size_t index = 0;
  /// The row that the selection stays on. Until one is chosen, the selection stays at the top.
  std::optional<Subject> chosen;
  std::optional<std::size_t> sort_column;  ///< None for the default order.
  bool descending = false;
  std::string filter;
  Viewport viewport;
};

/// Text that covers the page: the help, or all about one row. It is not updated, so that it can be copied.
struct Overlay {
  std::string title;
  Document text;
  Viewport viewport;
};

struct ViewState {
  Page page = Page::Overview;
  std::optional<Page> came_from;
  std::array<Cursor, kPageCount> cursors;
  Subject port;                  ///< The one that the Port and Probes screens are about.
  std::optional<Subject> owner;  ///< The QP screen shows only this process or job.
  std::optional<Overlay> overlay;
  bool typing_filter = false;
  bool bytes = false;
  bool paused = false;
  Duration interval = 1s;
  Thresholds thresholds;  ///< Those of the findings, so that colours agree with them.
  double speed = 1;
  Actions actions;
  std::optional<Span> notice;  ///< Replaces the key bar until the next key.
  bool quit = false;

  Cursor& cursor() { return cursors[static_cast<std::size_t>(page)]; }
  const Cursor& cursor() const { return cursors[static_cast<std::size_t>(page)]; }
};

/// What a page is made from.
struct PageInput {
  const Frame& frame;
  const ViewState& state;
};

}  // namespace rdmatop::tui
