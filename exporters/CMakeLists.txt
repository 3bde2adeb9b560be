rdmatop_library(exporters PUBLIC rdmatop_os rdmatop_analysis PRIVATE PkgConfig::prometheus PkgConfig::httplib OpenSSL::SSL ZLIB::ZLIB)
