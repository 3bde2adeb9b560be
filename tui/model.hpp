#pragma once

#include <optional>

#include "tui/listing.hpp"
#include "tui/state.hpp"

namespace rdmatop::tui {

/// What is shown and how the user has arranged it. It does not use the terminal or threads.
class Model {
 public:
  Model(FramePtr frame, Duration interval, const Thresholds& thresholds = {});

  /// While the live view is paused, the Frame waits until it is resumed.
  void receive(FramePtr frame);

  ViewState& state() { return state_; }
  const ViewState& state() const { return state_; }
  PageInput input() const { return {*frame_, state_}; }
  const Listing& listing() const { return listing_; }
  bool replaying() const { return frame_->replay.has_value(); }
  std::optional<Subject> selected() const;

  /// For a screen's key. Forgets the page to go back to, and the owner that the QP screen was limited to.
  void go_to(Page page);
  void show_other_page();
  /// Follows the selected row: a port to its counters, a process to its QPs, anything else to its details.
  void open_selected();
  void show_details();
  /// Undoes the latest of: an overlay, a filter, a row that was opened.
  void back();

  /// Moves the selection, or scrolls an overlay. Stops at either end.
  void move(std::int64_t rows);
  void step_port(int direction);
  /// Steps through the columns. The default order comes between the last and the first.
  void step_sort(int direction);
  void reverse_sort();
  void set_filter(std::string filter);
  void set_paused(bool paused);

 private:
  void show(Page page);
  void relist();
  void rearrange();
  void select(std::size_t index);

  FramePtr frame_, newest_;
  ViewState state_;
  Listing listing_;
};

}  // namespace rdmatop::tui
