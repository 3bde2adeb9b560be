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

/// If both do not fit, `left` is cut short.
void put_both_ends(Region row, const Line& left, const Line& right);
void draw_overlay(Region region, Overlay& overlay);
/// Says so on the canvas if it is too small.
bool check_terminal_size(Canvas& canvas);

/// The title, the tabs, the page and the key bar. Of the Model it changes only the viewports.
void draw_window(Canvas& canvas, Model& model, const WindowInfo& info);

}  // namespace rdmatop::tui
