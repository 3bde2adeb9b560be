#pragma once

#include <string_view>

#include "tui/draw/canvas.hpp"
#include "tui/listing.hpp"

namespace rdmatop::tui {

/// The rule and the headings.
inline constexpr int kTableHeadRows = 2;

struct TableView {
  const Listing& listing;
  Cursor& cursor;
  bool shows_selection = true;

  int rows_wanted() const;
};

/// Takes the top row of `region` and draws a line with a title there.
void draw_rule(Region& region, const Line& title);
/// Scrolls the viewport to the selection. `when_empty` is shown if there are no rows.
void draw_table(Region region, const PageInput& input, const TableView& table, const Line& title,
                std::string_view when_empty);
/// The same, with the selected row's details below it in at least `detail_rows`.
void draw_table_and_details(Region region, const PageInput& input, const TableView& table, const Line& title,
                            std::string_view when_empty, int detail_rows);
/// Draws as much as fits. If that is not all, `more` says how to see the rest.
void draw_document(Region region, const Document& document, std::string_view more);

}  // namespace rdmatop::tui
