#pragma once

#include <string>
#include <string_view>

#include "analysis/analyzer.hpp"
#include "tests/tools/fakehost/story.hpp"
#include "tui/feed/view_history.hpp"
#include "tui/keys.hpp"
#include "tui/window.hpp"

namespace rdmatop::tui {

inline std::string text_of(const Canvas& canvas) {
  std::string text;
  for (int y = 0; y < canvas.height(); ++y) {
    for (const Cell& cell : canvas.row(y)) {
      if (cell.glyph != kWideTail) append_utf8(text, cell.glyph);
    }
    text += '\n';
  }
  return text;
}

/// The view without its terminal and its threads.
class TestView {
 public:
  explicit TestView(Snapshot first) : model(analyse(std::move(first)), 1s) {}
  /// With the story's first two samples.
  explicit TestView(const story::Shape& shape = {}) : TestView(story::snapshot_at(shape, 0)) {
    show(story::snapshot_at(shape, 1));
  }

  void show(Snapshot snapshot) { model.receive(analyse(std::move(snapshot))); }
  void type(std::u32string_view keys) {
    for (const Key pressed : keys) press(model, pressed);
  }
  std::string screen(int width = 120, int height = 36) {
    Canvas canvas(width, height);
    draw_window(canvas, model, {});
    return text_of(canvas);
  }

 private:
  FramePtr analyse(Snapshot snapshot) {
    history_.add(analyzer_.update(std::make_shared<const Snapshot>(std::move(snapshot))));
    return std::make_shared<const Frame>(history_.frame());
  }

  analysis::Analyzer analyzer_;
  ViewHistory history_;

 public:
  Model model;
};

}  // namespace rdmatop::tui
