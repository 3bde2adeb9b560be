#pragma once

#include <optional>

#include "tui/listing.hpp"
#include "tui/state.hpp"
#include "tui/view_request.hpp"

namespace rdmatop::tui {

/// What is shown and how the user has arranged it. It knows no terminal and no thread.
class Model {
 public:
  Model(FramePtr frame, Duration interval, const Thresholds& thresholds = {});

  /// While the live view is paused, the Frame waits until it is resumed.
  void receive(FramePtr frame);

  ViewState& state() { return state_; }
  const ViewState& state() const { return state_; }
  PageInput input() const { return {*frame_, state_}; }
  const Listing& listing() const { return *listing_; }
  bool replaying() const { return frame_->replay.has_value(); }
  std::optional<Subject> selected() const;

  /// By a screen's key, which leaves no way back and no narrowing.
  void go_to(Page page);
  void show_other_page();
  /// Follows the selected row: a port to its counters, a process to its QPs, anything else to its details.
  void open_selected();
  void show_details();
  /// Undoes the latest of: a overlay, a filter, a row that was opened.
  void back();

  /// Moves the selection, or scrolls a overlay. Stops at either end.
  void move(std::int64_t rows);
  void step_port(int direction);
  /// Through the columns, and the page's own order between the last and the first.
  void step_sort(int direction);
  void reverse_sort();
  void set_filter(std::string filter);
  void set_paused(bool paused);

 private:
  void show(Page page);
  void relist();
  void rearrange();
  void select(std::size_t index);
  void focus(Subject port);

  FramePtr frame_, newest_;
  ViewState state_;
  ListingPtr listing_;
};

}  // namespace rdmatop::tui
