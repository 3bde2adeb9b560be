#pragma once

#include <optional>
#include <vector>

#include "collector/netlink/replies.hpp"

namespace rdmatop::collector {

/// A device's objects other than QPs. A kind is unknown where the kernel cannot list it, or not cheaply.
struct Inventory {
  using Objects = std::optional<std::vector<TrackedObject>>;
  Objects contexts, pds, cqs, mrs, srqs, cm_ids;

  static const std::vector<TrackedObject>& listed(const Objects& objects) {
    static const std::vector<TrackedObject> none;
    return objects ? *objects : none;
  }
};

}  // namespace rdmatop::collector
