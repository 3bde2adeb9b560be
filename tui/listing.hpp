#pragma once

#include <cstddef>
#include <cstdint>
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

/// Stands for "B/s" when bytes are shown.
inline constexpr std::string_view kBitRateTitle = "b/s";

struct Heading {
  std::string_view title;
  Layout layout = Layout::Text;
  int min_width = 0;
  /// On a narrow terminal, the columns with the highest number go first. Those with 0 stay.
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
  Line (*cell)(const Row&, const CellContext&);
  /// What to sort by, if not the cell's text. Unknown values go last either way.
  std::optional<double> (*number)(const Row&) = nullptr;
};

template <class Row>
struct Table {
  std::vector<Column<Row>> columns;
  Subject (*subject)(const Row&);
  Document (*details)(const Row&, const PageInput&) = nullptr;
  /// Appends the text that the filter searches, for tables too long to format every cell.
  void (*search_text)(const Row&, std::string&) = nullptr;
};

/// The rows of a page, filtered and sorted. They point into the Frame that they were made from.
class Listing {
 public:
  virtual ~Listing() = default;

  virtual std::size_t column_count() const = 0;
  virtual const Heading& heading(std::size_t column) const = 0;
  virtual std::size_t unfiltered_size() const = 0;

  /// Keeps the rows that hold every word of the filter, in the order asked for.
  void arrange(const Cursor& cursor, const PageInput& input);
  std::size_t size() const { return order_.size(); }
  Line cell(std::size_t index, std::size_t column, const CellContext& context) const {
    return cell_of(order_[index], column, context);
  }
  Subject subject(std::size_t index) const { return subject_of(order_[index]); }
  /// Empty where there is no more to say, or no such row.
  Document details(std::size_t index, const PageInput& input) const {
    return index < size() ? details_of(order_[index], input) : Document();
  }
  std::optional<std::size_t> find(const Subject& wanted, std::size_t likely) const;

 private:
  virtual Line cell_of(std::size_t row, std::size_t column, const CellContext& context) const = 0;
  virtual bool sorts_by_number(std::size_t column) const = 0;
  virtual std::optional<double> number_of(std::size_t row, std::size_t column) const = 0;
  virtual Subject subject_of(std::size_t row) const = 0;
  virtual Document details_of(std::size_t row, const PageInput& input) const = 0;
  /// False where the table has no search text of its own.
  virtual bool append_search_text(std::size_t row, std::string& text) const = 0;

  void append_cell_text(std::size_t row, std::size_t column, const PageInput& input, std::string& text) const;
  void keep_matching(std::string_view filter, const PageInput& input);
  void sort_by_number(std::size_t column, bool descending);
  void sort_by_text(std::size_t column, bool descending, const PageInput& input);

  std::vector<std::uint32_t> order_;
};

using ListingPtr = std::unique_ptr<Listing>;

template <class Row>
class ListingOf final : public Listing {
 public:
  ListingOf(const Table<Row>& table, std::vector<Row> rows) : table_(table), rows_(std::move(rows)) {}

  std::size_t column_count() const override { return table_.columns.size(); }
  const Heading& heading(std::size_t column) const override { return table_.columns[column].heading; }
  std::size_t unfiltered_size() const override { return rows_.size(); }

 private:
  Line cell_of(std::size_t row, std::size_t column, const CellContext& context) const override {
    return table_.columns[column].cell(rows_[row], context);
  }
  bool sorts_by_number(std::size_t column) const override { return table_.columns[column].number != nullptr; }
  std::optional<double> number_of(std::size_t row, std::size_t column) const override {
    return table_.columns[column].number(rows_[row]);
  }
  Subject subject_of(std::size_t row) const override { return table_.subject(rows_[row]); }
  Document details_of(std::size_t row, const PageInput& input) const override {
    return table_.details != nullptr ? table_.details(rows_[row], input) : Document();
  }
  bool append_search_text(std::size_t row, std::string& text) const override {
    if (table_.search_text != nullptr) table_.search_text(rows_[row], text);
    return table_.search_text != nullptr;
  }

  const Table<Row>& table_;
  std::vector<Row> rows_;
};

/// `rows` are in the page's own order, and `table` outlives the result.
template <class Row>
ListingPtr make_listing(const Table<Row>& table, std::vector<Row> rows) {
  return std::make_unique<ListingOf<Row>>(table, std::move(rows));
}

}  // namespace rdmatop::tui
