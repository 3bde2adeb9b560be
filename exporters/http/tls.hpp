#pragma once

#include <openssl/ossl_typ.h>

#include <cstdint>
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

struct TlsFree {
  void operator()(SSL* session) const;
  void operator()(SSL_CTX* context) const;
};

using TlsSession = std::unique_ptr<SSL, TlsFree>;

/// The server's side of TLS 1.2 and later.
class Tls {
 public:
  static Result<Tls> load(TlsFiles files);

  /// Takes up renewed files first; while those do not load, the old ones stay in use. Null if memory is short.
  TlsSession start_session(int fd);
  bool trusts(const SSL& session) const;

 private:
  Status reload();

  TlsFiles files_;
  std::vector<std::int64_t> file_stamps_;
  std::unique_ptr<SSL_CTX, TlsFree> context_;
};

}  // namespace rdmatop::exporters
