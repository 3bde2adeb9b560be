#include "firmware/objects.hpp"

#include <algorithm>
#include <cstring>

SendWqe Ring::next_send() const {
  SendWqe wqe;
  wqe.size = std::size_t{entry(counter)[7] & 0x3fU} * 16;
  wqe.blocks = std::max<std::size_t>(1, (wqe.size + SendWqe::kBlockSize - 1) / SendWqe::kBlockSize);
  for (std::size_t i = 0; i < wqe.blocks; ++i) {
    std::memcpy(&wqe.bytes[i * SendWqe::kBlockSize], entry(counter + i), SendWqe::kBlockSize);
  }
  return wqe;
}

QueuePair* Objects::find_qp(u32 number) {
  const auto found = qps.find(number == 1 ? qp1 : number);
  return found == qps.end() ? nullptr : &found->second;
}
