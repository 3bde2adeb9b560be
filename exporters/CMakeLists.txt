rdmatop_library(exporters PUBLIC rdmatop_os rdmatop_analysis PkgConfig::gnutls
  PRIVATE PkgConfig::prometheus PkgConfig::microhttpd ZLIB::ZLIB)
