#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tui/draw/canvas.hpp"
#include "tui/state.hpp"

/// How the Processes screen groups owners, and how the QP screen shows only one of them.
namespace rdmatop::tui {

/// The process or kernel module over all devices; or with `by_job` its job, if it has one.
Subject owner_of(const Owner& owner, bool by_job);

/// The owners of one device's QPs and SRQs.
class OwnerIndex {
 public:
  struct Entry {
    const Owner* owner = nullptr;
    bool in_scope = true;
  };

  OwnerIndex(const Device& device, const std::optional<Subject>& scope);
  Entry find(std::optional<int> pid, const std::string& kernel_module) const;

 private:
  std::unordered_map<int, Entry> processes_;
  std::vector<Entry> others_;
  bool unscoped_;
};

/// The command, "[ib_core]" for the kernel, or empty where unknown.
std::string owner_name(const Owner* owner, const std::string& kernel_module);
/// If the QP screen shows only one owner, takes the top row of `region` and names the owner there.
void draw_scope(Region& region, const ViewState& state);
std::string_view why_no_owner(const Frame& frame);
/// `what` is "QPs" or "SRQs".
std::string why_none_listed(const PageInput& input, std::string_view what);

}  // namespace rdmatop::tui
