#include "exporters/http/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <tuple>

namespace rdmatop::exporters {
namespace {

Error tls_error(std::string_view what, const std::string& path) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* words = ERR_reason_error_string(code);
  std::string reason = words != nullptr ? words : "unknown reason";
  if (ERR_GET_LIB(code) == ERR_LIB_SYS) reason = errno_text(ERR_GET_REASON(code));
  return {fmt::format("cannot use {} as the {}: {}", path, what, reason),
          "TLS takes PEM files, and the certificate's own key without a passphrase"};
}

std::vector<std::int64_t> stamps_of(const TlsFiles& files) {
  std::vector<std::int64_t> stamps;
  for (const std::string& path : {files.certificate, files.key, files.client_ca.value_or("")}) {
    struct stat status{};
    ::stat(path.c_str(), &status);
    stamps.insert(stamps.end(), {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
                                 status.st_ctim.tv_nsec});
  }
  return stamps;
}

}  // namespace

void TlsFree::operator()(SSL* session) const { SSL_free(session); }
void TlsFree::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

Result<Tls> Tls::load(TlsFiles files) {
  Tls tls;
  tls.files_ = std::move(files);
  TRY(tls.reload());
  return tls;
}

Status Tls::reload() {
  file_stamps_ = stamps_of(files_);
  std::unique_ptr<SSL_CTX, TlsFree> owner(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* context = owner.get();
  if (context == nullptr) return Error{"cannot set up TLS"};
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  // The default would ask for a passphrase on the terminal, and wait.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  if (SSL_CTX_use_certificate_chain_file(context, files_.certificate.c_str()) != 1) {
    return tls_error("TLS certificate", files_.certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(context, files_.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return tls_error("TLS key", files_.key);
  }
  if (files_.client_ca) {
    if (SSL_CTX_load_verify_locations(context, files_.client_ca->c_str(), nullptr) != 1) {
      return tls_error("clients' CA", *files_.client_ca);
    }
    // A client without a certificate still gets through the handshake, since a kubelet's health check has none.
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  }
  context_ = std::move(owner);
  return {};
}

TlsSession Tls::start_session(int fd) {
  if (stamps_of(files_) != file_stamps_) std::ignore = reload();
  TlsSession session(SSL_new(context_.get()));
  if (!session || SSL_set_fd(session.get(), fd) != 1) return nullptr;
  SSL_set_accept_state(session.get());
  return session;
}

bool Tls::trusts(const SSL& session) const {
  return !files_.client_ca ||
         (SSL_get0_peer_certificate(&session) != nullptr && SSL_get_verify_result(&session) == X509_V_OK);
}

}  // namespace rdmatop::exporters
