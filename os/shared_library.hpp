#pragma once

#include <dlfcn.h>

#include <string>

#include "core/result.hpp"

namespace rdmatop {

/// A library that not every host has, or that few commands need. It is loaded on first use and never unloaded. Linking
/// libcurl and libarchive would load 26 more libraries at every start of rdmatop.
class SharedLibrary {
 public:
  /// With RTLD_GLOBAL, a library in LD_PRELOAD can replace its functions, as if it were linked.
  explicit SharedLibrary(const char* soname, int scope = RTLD_LOCAL) : handle_(::dlopen(soname, RTLD_NOW | scope)) {
    if (handle_ == nullptr) status_ = Error{std::string("cannot load ") + ::dlerror(), "install that library"};
    if (scope == RTLD_GLOBAL) handle_ = RTLD_DEFAULT;
  }

  /// Check this before calling any function of the library.
  Status status() const { return status_; }
  void* symbol(const char* name) const { return ::dlsym(handle_, name); }

 private:
  void* handle_;
  Status status_;
};

}  // namespace rdmatop

/// A function of a SharedLibrary, with the type that the library's header declares. Null if it has none.
#define LIBRARY_FUNCTION(library, name)                                                     \
  ([] {                                                                                     \
    static const auto found = reinterpret_cast<decltype(&(name))>((library).symbol(#name)); \
    return found;                                                                           \
  }())
