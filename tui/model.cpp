#include "tui/model.hpp"

#include <algorithm>

#include "tui/pages/pages.hpp"
#include "tui/pages/ports.hpp"

namespace rdmatop::tui {

Model::Model(FramePtr frame, Duration interval, const Thresholds& thresholds)
    : frame_(frame), newest_(std::move(frame)) {
  state_.interval = interval;
  state_.thresholds = thresholds;
  relist();
}

void Model::receive(FramePtr frame) {
  newest_ = std::move(frame);
  if (state_.paused && !replaying()) return;
  frame_ = newest_;
  relist();
}

void Model::set_paused(bool paused) {
  state_.paused = paused;
  if (newest_ != frame_) receive(newest_);
}

std::optional<Subject> Model::selected() const {
  return listing_.size() > 0 ? std::optional(listing_.subject(state_.cursor().index)) : std::nullopt;
}

void Model::relist() {
  listing_ = spec_of(state_.page).list(input());
  rearrange();
}

void Model::rearrange() {
  Cursor& cursor = state_.cursor();
  listing_.arrange(cursor, input());
  // Remember a chosen row that has disappeared. It can come back when a filter is cleared, or after a seek.
  if (cursor.chosen) cursor.index = listing_.find(*cursor.chosen, cursor.index).value_or(cursor.index);
  cursor.index = std::min(cursor.index, std::max<std::size_t>(listing_.size(), 1) - 1);
  if (state_.page == Page::Overview && selected()) state_.port = *selected();
}

void Model::select(std::size_t index) {
  state_.cursor().index = index;
  state_.cursor().chosen = selected();
  if (state_.page == Page::Overview && selected()) state_.port = *selected();
}

void Model::show(Page page) {
  state_.page = page;
  state_.overlay.reset();
  relist();
}

void Model::go_to(Page page) {
  state_.came_from.reset();
  state_.owner.reset();
  show(page);
}

void Model::show_other_page() { show(other_page(state_.page).value_or(state_.page)); }

void Model::open_selected() {
  if (!selected()) return;
  select(state_.cursor().index);
  if (state_.page == Page::Overview) {
    state_.came_from = state_.page;
    show(Page::Counters);
  } else if (state_.page == Page::Processes || state_.page == Page::Jobs) {
    state_.came_from = state_.page;
    state_.owner = selected();
    state_.cursors[static_cast<std::size_t>(Page::Qps)] = {};
    show(Page::Qps);
  } else {
    show_details();
  }
}

void Model::show_details() {
  Document details = listing_.details(state_.cursor().index, input());
  if (!details.empty()) state_.overlay = Overlay{"Details", std::move(details)};
}

void Model::back() {
  if (state_.overlay) {
    state_.overlay.reset();
  } else if (!state_.cursor().filter.empty()) {
    set_filter("");
  } else {
    go_to(state_.came_from.value_or(Page::Overview));
  }
}

void Model::move(std::int64_t rows) {
  const auto moved = [&](std::size_t from) {
    return std::max<std::int64_t>(static_cast<std::int64_t>(from) + rows, 0);
  };
  if (state_.overlay) {
    state_.overlay->viewport.top = moved(state_.overlay->viewport.top);
  } else if (listing_.size() > 0) {
    select(std::min<std::size_t>(moved(state_.cursor().index), listing_.size() - 1));
  }
}

void Model::step_port(int direction) {
  const std::vector<PortView> ports = all_ports(*frame_);
  if (ports.empty()) return;
  const auto current = std::find_if(ports.begin(), ports.end(), [&](auto& p) { return p.subject() == state_.port; });
  const std::size_t next = current == ports.end() ? 0 : (current - ports.begin() + ports.size() + direction);
  state_.port = ports[next % ports.size()].subject();
  state_.cursors[static_cast<std::size_t>(Page::Overview)].chosen = state_.port;
  relist();
}

void Model::step_sort(int direction) {
  Cursor& cursor = state_.cursor();
  const std::size_t default_order = listing_.column_count();
  std::size_t column = cursor.sort_column.value_or(default_order);
  do {
    column = (column + default_order + 1 + direction) % (default_order + 1);
  } while (column != default_order && listing_.heading(column).title.empty());
  cursor.sort_column = column == default_order ? std::nullopt : std::optional(column);
  // Users look for the largest number.
  const Layout layout = cursor.sort_column ? listing_.heading(column).layout : Layout::Text;
  cursor.descending = layout == Layout::Number || layout == Layout::Chart;
  rearrange();
}

void Model::reverse_sort() {
  state_.cursor().descending = !state_.cursor().descending;
  rearrange();
}

void Model::set_filter(std::string filter) {
  state_.cursor().filter = std::move(filter);
  rearrange();
}

}  // namespace rdmatop::tui
