#include <sys/eventfd.h>

#include "tui/feed/feed.hpp"

namespace rdmatop::tui {

Mailbox::Mailbox() : bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Mailbox::post(FramePtr frame) {
  const std::lock_guard lock(mutex_);
  mail_.frame = std::move(frame);
  ::eventfd_write(bell_.get(), 1);
}

void Mailbox::post(Span notice) {
  const std::lock_guard lock(mutex_);
  mail_.notice = std::move(notice);
  ::eventfd_write(bell_.get(), 1);
}

Mailbox::Mail Mailbox::take() {
  const std::lock_guard lock(mutex_);
  eventfd_t rings = 0;
  ::eventfd_read(bell_.get(), &rings);
  return std::exchange(mail_, {});
}

}  // namespace rdmatop::tui
