#pragma once

#include <string>

#include "tui/draw/canvas.hpp"
#include "tui/model.hpp"

namespace rdmatop::tui {

inline constexpr int kMinWidth = 60;
inline constexpr int kMinHeight = 14;

struct WindowInfo {
  std::string recording_name;  ///< For the replay banner.
  Duration overdue_by{};       ///< How long the live Source has been overdue, if it is.
};

/// The title, the tabs, the page and the key bar. Of the Model it changes only the viewports.
void draw_window(Canvas& canvas, Model& model, const WindowInfo& info);

}  // namespace rdmatop::tui
