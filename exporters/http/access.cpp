#include "exporters/http/access.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "core/text.hpp"
#include "os/files.hpp"

namespace rdmatop::exporters {
namespace {

constexpr std::size_t kLargestSecretFile = 4096;

Result<std::string> read_secret(const std::string& path, const char* hint) {
  const std::string content = TRY(read_file(path, kLargestSecretFile));
  const std::string_view secret = trim(without_bom(content));
  if (secret.empty()) return Error{path + " is empty", hint};
  if (std::any_of(secret.begin(), secret.end(), [](unsigned char c) { return c < ' '; })) {
    return Error{path + " holds more than one line of text", hint};
  }
  return std::string(secret);
}

std::string to_base64(std::string_view text) {
  std::string encoded((text.size() + 2) / 3 * 4 + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size())));
  return encoded;
}

bool is_same_secret(const std::optional<std::string>& secret, std::string_view given) {
  return secret && secret->size() == given.size() && CRYPTO_memcmp(secret->data(), given.data(), given.size()) == 0;
}

}  // namespace

Result<Access> Access::load(const std::optional<std::string>& token_file,
                            const std::optional<std::string>& basic_file) {
  Access access;
  if (token_file) {
    constexpr const char* kHint = "make a token with: openssl rand -hex 32";
    access.bearer_token = TRY(read_secret(*token_file, kHint));
    // Some releases of cpp-httplib decode %XX in headers, so such a token would never match.
    if (contains(*access.bearer_token, "%")) return Error{*token_file + " holds a %, which no bearer token may", kHint};
  }
  if (basic_file) {
    constexpr const char* kHint = "write one line, USER:PASSWORD, with the password in the clear";
    const std::string line = TRY(read_secret(*basic_file, kHint));
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || colon + 1 == line.size()) return Error{*basic_file + " holds no password", kHint};
    access.basic_credentials = to_base64(line);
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
