#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "collector/sampler.hpp"

/// Reading the adaptive-routing register in the background, for the commands that sample.
namespace rdmatop::cli {

struct RoutingOptions {
  bool enabled = false;
  std::optional<Duration> period;
  std::optional<std::string> tool;

  bool wanted() const { return enabled || period || tool; }
};

void add_register_tool_option(Command& command, std::optional<std::string>& tool);
/// --registers, --registers-period and --registers-tool.
void add_routing_options(Command& command, RoutingOptions& options);

/// For a command that is reading a recording, where the options would have no effect.
Status refuse_routing_options(const RoutingOptions& options);

/// Does nothing unless one of the options was given. A reading that fails has an unknown state, with the reason.
void add_routing_job(const RoutingOptions& options, collector::SamplerJobs& jobs);

}  // namespace rdmatop::cli
