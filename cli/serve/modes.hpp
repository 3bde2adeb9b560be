#pragma once

#include <memory>

#include "cli/serve/options.hpp"
#include "core/source.hpp"

namespace rdmatop::cli {

/// The host or the recording, with the jobs and the Demand that the options ask for.
Demand serve_demand(const CommonOptions& common, const ServeOptions& options);
Result<std::unique_ptr<Source>> open_serve_source(const CommonOptions& common, const ServeOptions& options);

/// Prints one page.
Status serve_once(const CommonOptions& common, const ServeOptions& options);

/// Serves until a stop signal comes.
Status serve_http(const CommonOptions& common, const ServeOptions& options);

}  // namespace rdmatop::cli
