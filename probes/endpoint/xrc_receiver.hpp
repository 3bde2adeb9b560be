#pragma once

#include <memory>

#include "core/result.hpp"
#include "probes/protocol/endpoint.hpp"

/// XRC exists to share one connection between processes, so its check needs real ones. They are new runs of this
/// program: a fork would be unsafe beside other threads and registered memory.
namespace rdmatop::probes {

/// The subcommand of `probe` that must lead to run_xrc_receiver().
inline constexpr const char* kXrcReceiverCommand = "xrc-receiver";

/// Starts a process that shares the domain of `xrcd_file`. It ends with the Endpoint returned, or with this process.
Checked<std::unique_ptr<Endpoint>> start_xrc_receiver(int xrcd_file, Duration timeout);

Status run_xrc_receiver();

}  // namespace rdmatop::probes
