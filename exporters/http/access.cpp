#include "exporters/http/access.hpp"

#include <gnutls/gnutls.h>

#include <algorithm>
#include <memory>

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::exporters {
namespace {

/// A header cannot carry a line break.
Result<std::string> read_header_secret(const std::string& path, const char* hint) {
  Result<std::string> secret = read_secret_file(path);
  if (!secret) return secret.error().with_hint(hint);
  if (std::ranges::any_of(*secret, [](unsigned char c) { return c < ' '; })) {
    return Error{path + " has more than one line of text", hint};
  }
  return secret;
}

Result<std::string> to_base64(std::string text) {
  const gnutls_datum_t plain{reinterpret_cast<unsigned char*>(text.data()), static_cast<unsigned>(text.size())};
  gnutls_datum_t encoded{};
  if (const int code = gnutls_base64_encode2(&plain, &encoded); code < 0) return Error{gnutls_strerror(code)};
  const std::unique_ptr<void, gnutls_free_function> owner(encoded.data, gnutls_free);
  return std::string(reinterpret_cast<const char*>(encoded.data), encoded.size);
}

/// In constant time, so that the time of a reply reveals nothing about the secret.
bool is_same_secret(const std::optional<std::string>& secret, std::string_view given) {
  return secret && secret->size() == given.size() && gnutls_memcmp(secret->data(), given.data(), given.size()) == 0;
}

}  // namespace

Result<Access> Access::load(const std::optional<std::string>& token_file,
                            const std::optional<std::string>& basic_file) {
  Access access;
  if (token_file) access.bearer_token = TRY(read_header_secret(*token_file, "make a token with: openssl rand -hex 32"));
  if (basic_file) {
    constexpr const char* kHint = "write one line, USER:PASSWORD, with the password as plain text";
    const std::string line = TRY(read_header_secret(*basic_file, kHint));
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || colon + 1 == line.size()) return Error{*basic_file + " has no password", kHint};
    access.basic_credentials = TRY(to_base64(line));
  }
  return access;
}

bool Access::admits(std::string_view authorization) const {
  if (!needs_secret()) return true;
  const std::size_t space = authorization.find(' ');
  if (space == std::string_view::npos) return false;
  const std::string scheme = to_lower(authorization.substr(0, space));
  const std::string_view given = trim(authorization.substr(space));
  if (scheme == "bearer") return is_same_secret(bearer_token, given);
  return scheme == "basic" && is_same_secret(basic_credentials, given);
}

}  // namespace rdmatop::exporters
