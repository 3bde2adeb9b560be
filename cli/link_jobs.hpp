#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "collector/sampler.hpp"

/// Reading each port's cable, for the commands that sample.
namespace rdmatop::cli {

struct LinkOptions {
  std::optional<std::string> topology;
  std::optional<Duration> period;
};

void add_topology_option(Command& command, LinkOptions& options);
/// That, and --links-period, for a command that keeps running.
void add_link_options(Command& command, LinkOptions& options);

/// `tool` is --registers-tool. Fails for a bad --topology, and for options that have no effect on a recording.
Status add_link_jobs(const CommonOptions& common, const LinkOptions& options, const std::optional<std::string>& tool,
                     collector::SamplerJobs& jobs);
Status refuse_link_options(const LinkOptions& options);

/// Lets a link that is already down have the switch port that the history has for it.
void add_recorded_cables(const std::string& history, collector::SamplerJobs& jobs);

}  // namespace rdmatop::cli
