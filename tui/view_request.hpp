#pragma once

#include <optional>
#include <vector>

#include "core/source.hpp"

namespace rdmatop::tui {

/// A move in a recording, from the target of the previous one.
struct Seek {
  enum class Unit { Samples, Seconds, Tenths, Findings };
  Unit unit = Unit::Samples;
  int amount = 0;
};

/// Things to do once.
struct Actions {
  std::vector<Seek> seeks;
  std::optional<ProbeRequest> probe;
  bool save = false;
};

/// What the keys have asked of the Feed.
struct ViewRequest {
  Demand demand;
  bool paused = false;
  double speed = 1;
  Actions actions;
};

}  // namespace rdmatop::tui
