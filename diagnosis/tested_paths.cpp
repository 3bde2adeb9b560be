#include "diagnosis/tested_paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rdmatop::diagnosis {
namespace {

using PathList = std::vector<const TestedPath*>;

std::size_t count_failed(const PathList& paths) {
  return std::count_if(paths.begin(), paths.end(), [](const auto* path) { return path->failed; });
}

void name_failed_rails(const PathList& rails, std::string_view advice, std::vector<std::string>& conclusions) {
  for (const TestedPath* rail : rails) {
    if (!rail->failed || rail->from == rail->to) continue;
    conclusions.push_back(
        fmt::format("The rail from {} to {} fails while others pass{}.", rail->from, rail->to, advice));
  }
}

void name_failed_ports(const std::vector<TestedPath>& paths, std::vector<std::string>& conclusions) {
  // Loopback never reaches the cable, so it clears no port.
  std::map<std::string, PathList> by_port;
  bool any_passed = false;
  for (const TestedPath& path : paths) {
    if (path.from == path.to) continue;
    any_passed = any_passed || !path.failed;
    by_port[path.from].push_back(&path);
    by_port[path.to].push_back(&path);
  }
  for (const auto& [port, own] : by_port) {
    if (!any_passed || own.size() < 2 || count_failed(own) < own.size()) continue;
    conclusions.push_back(fmt::format(
        "{} fails on all {} of its paths while other NICs pass: suspect that NIC, its cable or its switch port.", port,
        own.size()));
  }
}

}  // namespace

std::vector<std::string> draw_conclusions(const std::vector<TestedPath>& paths) {
  PathList rails, across;
  for (const TestedPath& path : paths) (path.same_rail ? rails : across).push_back(&path);
  std::vector<std::string> conclusions;
  const bool a_rail_passes = count_failed(rails) < rails.size();
  if (across.empty()) {
    if (a_rail_passes) name_failed_rails(rails, "; --all-pairs tells which end is at fault", conclusions);
  } else if (count_failed(across) == across.size() && a_rail_passes && rails.size() > 1) {
    conclusions.emplace_back(
        "Every path across rails fails, while NICs on the same rail reach each other: the fabric blocks cross-rail "
        "traffic. If that is by design, run NCCL with NCCL_CROSS_NIC=0.");
    name_failed_rails(rails, "", conclusions);
  } else {
    name_failed_ports(paths, conclusions);
  }
  return conclusions;
}

}  // namespace rdmatop::diagnosis
