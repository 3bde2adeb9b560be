#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "os/shared_library.hpp"

namespace rdmatop::collector {

/// NetlinkSocket::open checks it, and there is no request or reply without a socket.
inline const SharedLibrary& libnl() {
  static const SharedLibrary library("libnl-3.so.200");
  return library;
}

}  // namespace rdmatop::collector

#define LIBNL(name) LIBRARY_FUNCTION(libnl(), name)
