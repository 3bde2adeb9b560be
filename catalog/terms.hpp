#pragma once

#include <span>
#include <string_view>

#include "catalog/causes.hpp"

/// The ids that commands print and that no other table explains.
namespace rdmatop {

struct TermKind {
  std::string_view name, title;
};

struct Term {
  const TermKind* kind;
  std::string_view names;  ///< Separated by spaces.
  std::string_view meaning;
  CauseList causes;
};

std::span<const Term> term_table();

}  // namespace rdmatop
