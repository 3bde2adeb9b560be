// The kernel's own cost of listing every QP: drains the netlink dump with the largest buffer and parses nothing.
// No monitor that uses the dump can be faster.
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: qpfloor DEVICE_INDEX\n", stderr);
    return 2;
  }
  struct {
    nlmsghdr header;
    nlattr attribute;
    std::uint32_t device;
  } const request{
      {sizeof request, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_QP_GET), NLM_F_REQUEST | NLM_F_DUMP},
      {8, RDMA_NLDEV_ATTR_DEV_INDEX},
      static_cast<std::uint32_t>(std::stoul(argv[1]))};
  const int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
  alignas(nlmsghdr) static std::array<char, 32768> buffer;
  for (ssize_t length = send(fd, &request, sizeof request, 0); length > 0;) {
    length = recv(fd, buffer.data(), buffer.size(), 0);
    ssize_t left = length;
    for (auto* message = reinterpret_cast<nlmsghdr*>(buffer.data()); NLMSG_OK(message, left);
         message = NLMSG_NEXT(message, left)) {
      if (message->nlmsg_type == NLMSG_DONE) return 0;
      if (message->nlmsg_type == NLMSG_ERROR) length = 0;
    }
  }
  std::fputs("qpfloor: the kernel refused the dump\n", stderr);
  return 1;
}
