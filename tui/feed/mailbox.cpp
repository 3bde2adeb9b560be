#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "tui/feed/feed.hpp"

namespace rdmatop::tui {

Mailbox::Mailbox() : event_fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}
Mailbox::~Mailbox() { ::close(event_fd_); }

void Mailbox::post(FramePtr frame) {
  const std::lock_guard lock(mutex_);
  update_.frame = std::move(frame);
  ::eventfd_write(event_fd_, 1);
}

void Mailbox::post(Span notice) {
  const std::lock_guard lock(mutex_);
  update_.notice = std::move(notice);
  ::eventfd_write(event_fd_, 1);
}

Mailbox::Update Mailbox::take() {
  const std::lock_guard lock(mutex_);
  eventfd_t posts = 0;
  ::eventfd_read(event_fd_, &posts);
  return std::exchange(update_, {});
}

}  // namespace rdmatop::tui
