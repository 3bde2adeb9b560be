#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tui/draw/table.hpp"
#include "tui/listing.hpp"

namespace rdmatop::tui {

struct PageSpec {
  Page page;
  std::string_view name;   ///< In the key bar, for the key that switches to it.
  std::string_view opens;  ///< In the key bar: what Enter opens. Empty for nothing.
  Listing (*list)(const PageInput&);
  void (*draw)(Region, const PageInput&, const TableView&);
};

/// One file in this folder for each, or for each pair.
extern const PageSpec kOverviewPage, kCountersPage, kSettingsPage, kProcessesPage, kJobsPage, kQpsPage, kSrqsPage,
    kFindingsPage, kUncheckedPage, kProbesPage, kLinksPage, kPeersPage;

const PageSpec& spec_of(Page page);

struct Screen {
  std::string_view title;
  Page page;
  std::optional<Page> other_page;
};

/// In the order of their keys, 1 to 8.
inline constexpr std::array<Screen, 8> kScreens{{
    {"Overview", Page::Overview},
    {"Port", Page::Counters, Page::Settings},
    {"Processes", Page::Processes, Page::Jobs},
    {"QPs", Page::Qps, Page::Srqs},
    {"Findings", Page::Findings, Page::Unchecked},
    {"Probes", Page::Probes},
    {"Links", Page::Links},
    {"Peers", Page::Peers},
}};

/// The page that shares a screen with `page`, if any.
std::optional<Page> other_page(Page page);
/// The last screen has a tab only while there is something on it.
std::size_t screens_shown(const PageInput& input);
/// Its index in kScreens.
std::size_t screen_of(Page page);
/// Draws a page's table, in its default order and without a selection, as a part of another page.
void draw_side_table(Region region, const PageInput& input, Listing listing, std::string_view title,
                     std::string_view when_empty);

}  // namespace rdmatop::tui
