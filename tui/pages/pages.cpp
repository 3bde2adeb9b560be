#include "tui/pages/pages.hpp"

#include <algorithm>

#include "core/units.hpp"

namespace rdmatop::tui {

const PageSpec& spec_of(Page page) {
  static constexpr std::array<const PageSpec*, kPageCount> kSpecs{
      &kOverviewPage, &kCountersPage, &kSettingsPage,  &kProcessesPage, &kJobsPage,  &kQpsPage,
      &kSrqsPage,     &kFindingsPage, &kUncheckedPage, &kProbesPage,    &kLinksPage, &kPeersPage};
  return **std::ranges::find(kSpecs, page, &PageSpec::page);
}

std::size_t screen_of(Page page) {
  const auto has_page = [&](const Screen& screen) { return screen.page == page || screen.other_page == page; };
  return std::find_if(kScreens.begin(), kScreens.end(), has_page) - kScreens.begin();
}

std::size_t screens_shown(const PageInput& input) {
  return kScreens.size() - (input.frame.snapshot().trace || input.state.page == Page::Peers ? 0 : 1);
}

std::optional<Page> other_page(Page page) {
  const Screen& screen = kScreens[screen_of(page)];
  return page == screen.page ? screen.other_page : screen.page;
}

void draw_side_table(Region region, const PageInput& input, Listing listing, std::string_view title,
                     std::string_view when_empty) {
  Cursor cursor;
  listing.arrange(cursor, input);
  draw_table(region, input, {listing, cursor, false}, {{std::string(title), Tone::Strong}}, when_empty);
  if (listing.size() > cursor.viewport.rows) {
    region.put_right(0, {{" " + format_count(listing.size() - cursor.viewport.rows) + " more ", Tone::Dim}});
  }
}

}  // namespace rdmatop::tui
