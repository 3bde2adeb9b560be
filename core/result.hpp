#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace rdmatop {

/// Why something could not be done. `message` is a lower-case clause; `hint` says what to try.
struct Error {
  std::string message;
  std::string hint;
  int errno_value = 0;

  [[nodiscard]] Error with_hint(std::string text) const;
  /// Puts "CONTEXT: " before the message.
  [[nodiscard]] Error within(std::string_view context) const;
};

/// "WHAT: No such file or directory", with the errno kept.
Error errno_error(std::string_view what, int errno_value);
std::string errno_text(int errno_value);
/// "ENOMEM", or the number where it has no name.
std::string errno_name(int errno_value);

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }
  T value_or(T fallback) && { return *this ? *std::move(*this) : std::move(fallback); }
  std::optional<T> optional() && { return *this ? std::optional<T>(*std::move(*this)) : std::nullopt; }

 private:
  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  void operator*() const {}
  const Error& error() const { return *error_; }

 private:
  std::optional<Error> error_;
};

using Status = Result<void>;

}  // namespace rdmatop

/// The value of a Result; on an error, returns that error from the enclosing function. Does not nest.
#define TRY(...)                        \
  ({                                    \
    auto&& tried_ = (__VA_ARGS__);      \
    if (!tried_) return tried_.error(); \
    *std::move(tried_);                 \
  })
