#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/fleet/fleet_diagnosis.hpp"
#include "tui/key.hpp"
#include "tui/state.hpp"

namespace rdmatop::tui {

/// From the least to the most important, for a cell that stands for several hosts.
enum class NicMark { Absent, Fine, Unknown, Affected, Warning, Critical };

/// The fleet page's state, and what its keys do.
struct FleetModel {
  explicit FleetModel(diagnosis::FleetVerdict first) { receive(std::move(first)); }

  /// The cursor stays on its host and its suspect.
  void receive(diagnosis::FleetVerdict fresh);
  void press(Key pressed);
  Document suspect_details(std::size_t index) const;

  diagnosis::FleetVerdict verdict;
  std::vector<std::string> rails;
  std::vector<std::vector<NicMark>> marks;  ///< By host and rail.
  std::size_t host = 0, suspect = 0;
  std::size_t hosts_in_cell = 1;     ///< As last drawn.
  std::optional<std::string> typed;  ///< A host's name, while it is being typed.
  std::optional<Overlay> overlay;
  std::string problem;  ///< Why the last reading failed.
  bool quit = false;

 private:
  void mark_nics();
  void choose_suspect(std::size_t index);
  void type(Key pressed);
  Overlay host_details() const;
};

}  // namespace rdmatop::tui
