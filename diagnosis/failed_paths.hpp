#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace rdmatop::diagnosis {

using NameSet = std::set<std::string_view>;

/// One host's report that it could not reach another. Any part may be unknown, and so empty.
struct FailedPath {
  std::string_view reporter, device, peer, peer_device;
};

/// Who failed to reach whom. Hosts are counted, not lines: a rank that repeats its error counts as one kind.
class FailedPaths {
 public:
  struct End {
    NameSet reporters;  ///< The hosts that name this one as their peer.
    NameSet peers;      ///< The peers that this one names.
    NameSet devices;    ///< Its NICs on those paths, where they are known.
    NameSet far_devices;

    std::size_t others() const;
  };

  explicit FailedPaths(const std::vector<FailedPath>& errors);

  /// Null for a host that is on no failed path.
  const End* end_of(std::string_view host) const;
  const std::map<std::string_view, End>& ends() const { return ends_; }
  /// Pairs of hosts, whichever of the two reported.
  std::size_t count() const { return count_; }
  /// The one host that most paths share, or the two or three that stand far out from the rest; else none.
  std::vector<std::string_view> common_ends() const;

 private:
  std::map<std::string_view, End> ends_;
  std::size_t count_ = 0;
};

}  // namespace rdmatop::diagnosis
