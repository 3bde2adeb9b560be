#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tui/state.hpp"

namespace rdmatop::tui {

enum class Layout {
  Text,    ///< As wide as its cells, and left out where all are empty.
  Number,  ///< The same, aligned to the right.
  Prose,   ///< Shares what is left of the line.
  Chart,   ///< The same, and is drawn to its width.
};

/// Replaced by "B/s" when bytes are shown.
inline constexpr std::string_view kBitRateTitle = "b/s";

struct Heading {
  std::string_view title;
  Layout layout = Layout::Text;
  int min_width = 0;
  /// On a narrow terminal, the columns with the highest rank are dropped first. Those with 0 stay.
  int drop_rank = 0;
  std::string_view group;  ///< Written above a run of columns.
};

struct CellContext {
  const PageInput& input;
  int width = 0;
};

template <class Row>
struct Column {
  Heading heading;
  std::function<Line(const Row&, const CellContext&)> cell;
  /// What to sort by, if not the cell's text. Unknown values go last in both directions.
  std::function<std::optional<double>(const Row&)> number;
};

template <class Row>
struct Table {
  std::vector<Column<Row>> columns;
  std::function<Subject(const Row&)> subject;
  std::function<Document(const Row&, const PageInput&)> details;
  /// Appends the text that the filter searches, for tables too long to format every cell.
  std::function<void(const Row&, std::string&)> search_text;
};

/// The rows of a page, filtered and sorted. They point into the Frame that they were made from.
class Listing {
 public:
  Listing() = default;
  /// `rows` are in the page's default order.
  template <class Row>
  Listing(const Table<Row>& table, std::vector<Row> rows) : unfiltered_size_(rows.size()) {
    const auto shared = std::make_shared<const std::vector<Row>>(std::move(rows));
    table_ = {
        {}, by_index(shared, table.subject), by_index(shared, table.details), by_index(shared, table.search_text)};
    for (const Column<Row>& column : table.columns) {
      table_.columns.push_back({column.heading, by_index(shared, column.cell), by_index(shared, column.number)});
    }
  }

  std::size_t column_count() const { return table_.columns.size(); }
  const Heading& heading(std::size_t column) const { return table_.columns[column].heading; }
  std::size_t unfiltered_size() const { return unfiltered_size_; }

  /// Keeps the rows that contain every word of the filter, and sorts them.
  void arrange(const Cursor& cursor, const PageInput& input);
  std::size_t size() const { return order_.size(); }
  Line cell(std::size_t index, std::size_t column, const CellContext& context) const {
    return table_.columns[column].cell(order_[index], context);
  }
  Subject subject(std::size_t index) const { return table_.subject(order_[index]); }
  /// Empty if the table has no details, or no such row.
  Document details(std::size_t index, const PageInput& input) const {
    return index < size() && table_.details ? table_.details(order_[index], input) : Document();
  }
  std::optional<std::size_t> find(const Subject& wanted, std::size_t likely) const;

 private:
  /// Turns a function of a row into a function of the row's index, so that Listing need not be a template.
  template <class Row, class Out, class... Args>
  static std::function<Out(const std::size_t&, Args...)> by_index(
      const std::shared_ptr<const std::vector<Row>>& rows, const std::function<Out(const Row&, Args...)>& of_row) {
    if (!of_row) return nullptr;
    return [rows, of_row](std::size_t row, Args... args) { return of_row((*rows)[row], args...); };
  }

  void keep_matching(std::string_view filter, const PageInput& input);
  void sort_by_number(const Column<std::size_t>& column, bool descending);
  void sort_by_text(const Column<std::size_t>& column, bool descending, const PageInput& input);

  Table<std::size_t> table_;
  std::size_t unfiltered_size_ = 0;
  std::vector<std::size_t> order_;
};

}  // namespace rdmatop::tui
