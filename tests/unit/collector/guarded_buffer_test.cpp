#include "collector/netdev/guarded_buffer.hpp"

#include <gtest/gtest.h>
#include <sys/utsname.h>

#include <cerrno>

namespace rdmatop::collector {
namespace {

// uname(), like SIOCETHTOOL, writes its whole reply without knowing the size of the buffer.
TEST(GuardedBuffer, MakesTheKernelFailInsteadOfWritingPastTheEnd) {
  const std::size_t bytes = ::getpagesize();
  const std::shared_ptr<char> buffer = guarded_buffer(bytes);
  char* const last_fit = buffer.get() + bytes - sizeof(utsname);
  EXPECT_EQ(::uname(reinterpret_cast<utsname*>(last_fit)), 0);
  EXPECT_EQ(::uname(reinterpret_cast<utsname*>(last_fit + 1)), -1);
  EXPECT_EQ(errno, EFAULT);
}

}  // namespace
}  // namespace rdmatop::collector
