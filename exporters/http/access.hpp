#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace rdmatop::exporters {

/// Who may read /metrics. Without secrets, anyone may. With both secrets, either one is enough.
struct Access {
  std::optional<std::string> bearer_token;
  std::optional<std::string> basic_credentials;  ///< USER:PASSWORD in Base64, as a client sends them.

  /// Each file holds one line: the token, or USER:PASSWORD.
  static Result<Access> load(const std::optional<std::string>& token_file,
                             const std::optional<std::string>& basic_file);

  bool needs_secret() const { return bearer_token || basic_credentials; }
  /// Takes the value of the Authorization header.
  bool admits(std::string_view authorization) const;
};

}  // namespace rdmatop::exporters
