#include "exporters/http/tls.hpp"

#include <fmt/format.h>
#include <gnutls/x509.h>
#include <sys/stat.h>

#include <utility>

#include "os/files.hpp"

namespace rdmatop::exporters {
namespace {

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

gnutls_datum_t datum_of(std::string& text) {
  return {reinterpret_cast<unsigned char*>(text.data()), static_cast<unsigned>(text.size())};
}

Result<Tls::Credentials> load_credentials(const TlsFiles& files) {
  constexpr const char* kHint = "TLS needs PEM files, and the certificate's own key without a passphrase";
  gnutls_certificate_credentials_t loaded = nullptr;
  if (gnutls_certificate_allocate_credentials(&loaded) != GNUTLS_E_SUCCESS) return Error{"cannot set up TLS"};
  Tls::Credentials credentials(loaded, gnutls_certificate_free_credentials);

  // GnuTLS could read the files itself, but it would not say which one failed, or why.
  std::string chain_text = TRY(read_file(files.certificate));
  std::string key_text = TRY(read_file(files.key));
  const gnutls_datum_t chain = datum_of(chain_text);
  const gnutls_datum_t key = datum_of(key_text);
  if (const int code = gnutls_certificate_set_x509_key_mem(loaded, &chain, &key, GNUTLS_X509_FMT_PEM); code < 0) {
    return Error{fmt::format("cannot use the certificate {} with the key {}: {}", files.certificate, files.key,
                             gnutls_strerror(code)),
                 kHint};
  }
  if (files.client_ca) {
    std::string ca_text = TRY(read_file(*files.client_ca));
    const gnutls_datum_t ca = datum_of(ca_text);
    if (gnutls_certificate_set_x509_trust_mem(loaded, &ca, GNUTLS_X509_FMT_PEM) <= 0) {
      return Error{*files.client_ca + " has no valid CA certificate", kHint};
    }
  }
  return credentials;
}

bool sent_certificate(gnutls_session_t session) {
  unsigned count = 0;
  return gnutls_certificate_get_peers(session, &count) != nullptr;
}

/// Returns 0 to continue the handshake. A client without a certificate may: a kubelet's health check has none.
int verify_client(gnutls_session_t session) {
  if (!sent_certificate(session)) return 0;
  std::string usage = GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st purpose{GNUTLS_DT_KEY_PURPOSE_OID, datum_of(usage).data, 0};
  unsigned problems = 0;
  const bool valid = gnutls_certificate_verify_peers(session, &purpose, 1, &problems) == 0 && problems == 0;
  return valid ? 0 : GNUTLS_E_CERTIFICATE_ERROR;
}

}  // namespace

Result<Tls> Tls::load(TlsFiles files, std::function<void(const Error&)> on_failed_reload) {
  Tls tls;
  tls.file_stamps_ = stamps_of(files);
  tls.credentials_ = TRY(load_credentials(files));
  tls.files_ = std::move(files);
  tls.on_failed_reload_ = std::move(on_failed_reload);
  return tls;
}

Tls::Credentials Tls::set_up(gnutls_session_t session) {
  if (std::vector<std::int64_t> stamps = stamps_of(files_); stamps != file_stamps_) {
    file_stamps_ = std::move(stamps);
    if (const Result<Credentials> renewed = load_credentials(files_)) {
      credentials_ = *renewed;
    } else {
      on_failed_reload_(renewed.error().within("TLS reload failed, so the old certificate stays in use"));
    }
  }
  gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials_.get());
  if (files_.client_ca) {
    gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUEST);
    gnutls_session_set_verify_function(session, verify_client);
  }
  return credentials_;
}

bool Tls::admits(gnutls_session_t session) const { return !files_.client_ca || sent_certificate(session); }

}  // namespace rdmatop::exporters
