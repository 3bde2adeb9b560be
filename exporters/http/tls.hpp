#pragma once

#include <gnutls/gnutls.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace rdmatop::exporters {

/// Paths of PEM files.
struct TlsFiles {
  std::string certificate, key;
  std::optional<std::string> client_ca;
};

/// The server's certificate and the clients' CA. libmicrohttpd cannot reload these, so we set them on each session.
class Tls {
 public:
  using Credentials = std::shared_ptr<gnutls_certificate_credentials_st>;

  /// `on_failed_reload` is called once for each change of the files that does not load.
  static Result<Tls> load(TlsFiles files, std::function<void(const Error&)> on_failed_reload);

  /// Call before the handshake, and keep the result until the session ends. Reloads the files if they have changed.
  Credentials set_up(gnutls_session_t session);
  /// False if clients need a certificate and this one sent none. A bad certificate fails the handshake.
  bool admits(gnutls_session_t session) const;

 private:
  TlsFiles files_;
  std::function<void(const Error&)> on_failed_reload_;
  std::vector<std::int64_t> file_stamps_;
  Credentials credentials_;
};

}  // namespace rdmatop::exporters
