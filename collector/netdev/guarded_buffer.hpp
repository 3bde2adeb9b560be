#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>

namespace rdmatop::collector {

/// At least `bytes` of zeros, followed by a page that cannot be written. A system call that writes past the end fails
/// with EFAULT and corrupts nothing. Null, with errno set, on failure.
inline std::shared_ptr<char> guarded_buffer(std::size_t bytes) {
  const std::size_t page = ::getpagesize();
  const std::size_t usable = (bytes + page - 1) / page * page;
  void* start = ::mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  const std::shared_ptr<char> buffer(static_cast<char*>(start), [=](char* p) { ::munmap(p, usable + page); });
  return ::mprotect(start, usable, PROT_READ | PROT_WRITE) == 0 ? buffer : nullptr;
}

}  // namespace rdmatop::collector
