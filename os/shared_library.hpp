#pragma once

#include <dlfcn.h>

#include <string>

#include "core/result.hpp"

namespace rdmatop {

/// A library that few commands need, loaded on first use and never unloaded. Linking libcurl and libarchive would load
/// 26 more libraries at every start of rdmatop.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* soname) : handle_(::dlopen(soname, RTLD_NOW)) {
    if (handle_ == nullptr) status_ = Error{std::string("cannot load ") + ::dlerror(), "install that library"};
  }

  /// Check this before calling any function of the library.
  Status status() const { return status_; }
  void* symbol(const char* name) const { return ::dlsym(handle_, name); }

 private:
  void* handle_;
  Status status_;
};

}  // namespace rdmatop

/// A function of a SharedLibrary, with the type that the library's header declares.
#define LIBRARY_FUNCTION(library, name) reinterpret_cast<decltype(&(name))>((library).symbol(#name))
