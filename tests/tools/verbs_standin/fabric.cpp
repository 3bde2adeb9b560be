// The state that processes share, in a file that each maps.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "standin.hpp"

namespace standin {
namespace {

void require(bool met, const char* what) {
  if (met) return;
  std::perror(what);
  std::abort();
}

Fabric* map_fabric() {
  const int fd = ::open((folder() + "/fabric").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  require(fd >= 0 && ::flock(fd, LOCK_EX) == 0, "verbs stand-in: VERBS_STANDIN_DIR");
  const bool is_new = ::lseek(fd, 0, SEEK_END) == 0;
  require(::ftruncate(fd, sizeof(Fabric)) == 0, "verbs stand-in: ftruncate");
  void* memory = ::mmap(nullptr, sizeof(Fabric), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  require(memory != MAP_FAILED, "verbs stand-in: mmap");
  auto* mapped = static_cast<Fabric*>(memory);
  if (is_new) {
    pthread_mutexattr_t attributes;
    ::pthread_mutexattr_init(&attributes);
    ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    ::pthread_mutex_init(&mapped->mutex, &attributes);
  }
  ::flock(fd, LOCK_UN);
  ::close(fd);
  // A sender plays the NIC and writes into this process, which Yama forbids unless asked.
  ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  return mapped;
}

}  // namespace

std::string folder() {
  const char* named = std::getenv("VERBS_STANDIN_DIR");
  require(named != nullptr, "verbs stand-in: VERBS_STANDIN_DIR is not set");
  return named;
}

Fabric& fabric() {
  static Fabric* const mapped = map_fabric();
  return *mapped;
}

Lock::Lock() {
  if (::pthread_mutex_lock(&fabric().mutex) == EOWNERDEAD) ::pthread_mutex_consistent(&fabric().mutex);
}

Lock::~Lock() { ::pthread_mutex_unlock(&fabric().mutex); }

pid_t own_pid() { return ::getpid(); }

void journal(const Traits& device, const std::string& event) {
  static const int fd = ::open((folder() + "/journal").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  ::dprintf(fd, "%d %s %s\n", own_pid(), device.name.data(), event.c_str());
}

std::string event_pipe(std::uint32_t context_serial) { return folder() + "/events-" + std::to_string(context_serial); }

}  // namespace standin
