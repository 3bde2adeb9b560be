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

/// A value or an error, shaped like C++23's std::expected.
template <class T, class E = Error>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const T& value() const { return **this; }
  const E& error() const { return std::get<1>(state_); }
  T value_or(T fallback) && { return *this ? *std::move(*this) : std::move(fallback); }
  std::optional<T> optional() && { return *this ? std::optional<T>(*std::move(*this)) : std::nullopt; }

 private:
  std::variant<T, E> state_;
};

template <class E>
class [[nodiscard]] Result<void, E> {
 public:
  Result() = default;
  Result(E error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  void operator*() const {}
  const E& error() const { return *error_; }

 private:
  std::optional<E> error_;
};

using Status = Result<void>;

}  // namespace rdmatop

/// The value of a Result; on an error, returns that error from the enclosing function. Does not nest.
#define TRY(...)                             \
  __extension__({                            \
    auto&& tried_ = (__VA_ARGS__);           \
    if (!tried_) return tried_.error();      \
    *std::forward<decltype(tried_)>(tried_); \
  })
