#pragma once

#include <string_view>

namespace rdmatop::cli {

/// The bytes of cli/demo.jsonl.zst, which lab/capture-demo records.
std::string_view demo_recording();

}  // namespace rdmatop::cli
