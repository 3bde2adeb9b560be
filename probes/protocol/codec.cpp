#include "probes/protocol/codec.hpp"

#include <algorithm>
#include <concepts>
#include <type_traits>

namespace rdmatop::probes {
namespace {

constexpr std::size_t kLongestText = 2048;
constexpr std::size_t kLongestList = 512;

template <class T>
auto wire_fields(T& value) {
  if constexpr (std::is_same_v<std::remove_const_t<T>, GidEntry>) {
    return std::tie(value.index, value.gid, value.type, value.netdev);
  } else {
    return T::fields(value);
  }
}

class Encoder {
 public:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::uint8_t>(value));
    } else if constexpr (std::integral<T>) {
      for (std::size_t left = sizeof(T); left-- > 0;) {
        bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * left));
      }
    } else {
      std::apply([this](const auto&... field) { (this->put(field), ...); }, wire_fields(value));
    }
  }
  void put(const Gid& gid) { bytes.append(gid.bytes.begin(), gid.bytes.end()); }
  void put(const std::string& text) { put_items(text, kLongestText); }
  template <class T>
  void put(const std::vector<T>& list) {
    put_items(list, kLongestList);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... T>
  void put(const std::variant<T...>& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

  std::string bytes;

 private:
  template <class Items>
  void put_items(const Items& items, std::size_t most) {
    const auto count = static_cast<std::uint16_t>(std::min(items.size(), most));
    put(count);
    for (std::size_t i = 0; i < count; ++i) put(items[i]);
  }
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  std::optional<T> whole() {
    T value;
    if (!take(value) || !rest_.empty()) return std::nullopt;
    return value;
  }

 private:
  template <class T>
  bool take(T& value) {
    if constexpr (std::is_enum_v<T>) {
      return take_below(kEnumNames<T>.size(), value);
    } else if constexpr (std::integral<T>) {
      if (rest_.size() < sizeof(T)) return false;
      std::uint64_t number = 0;
      for (const char byte : rest_.substr(0, sizeof(T))) number = number << 8 | static_cast<std::uint8_t>(byte);
      rest_.remove_prefix(sizeof(T));
      value = static_cast<T>(number);
      return true;
    } else {
      return std::apply([this](auto&... field) { return (this->take(field) && ...); }, wire_fields(value));
    }
  }
  bool take(bool& value) { return take_below(2, value); }
  bool take(Gid& gid) { return take_each(gid.bytes); }
  bool take(std::string& text) { return take_items(text, kLongestText); }
  template <class T>
  bool take(std::vector<T>& list) {
    return take_items(list, kLongestList);
  }
  template <class T>
  bool take(std::optional<T>& value) {
    bool present = false;
    return take(present) && (!present || take(value.emplace()));
  }
  template <class... T>
  bool take(std::variant<T...>& value) {
    std::size_t tag = 0, at = 0;
    return take_below(sizeof...(T), tag) && ((at++ == tag && take(value.template emplace<T>())) || ...);
  }

  template <class T>
  bool take_below(std::size_t bound, T& value) {
    std::uint8_t number = 0;
    if (!take(number) || number >= bound) return false;
    value = static_cast<T>(number);
    return true;
  }
  template <class Items>
  bool take_items(Items& items, std::size_t most) {
    std::uint16_t count = 0;
    if (!take(count) || count > most || count > rest_.size()) return false;
    items.resize(count);
    return take_each(items);
  }
  template <class Items>
  bool take_each(Items& items) {
    return std::all_of(items.begin(), items.end(), [this](auto& item) { return this->take(item); });
  }

  std::string_view rest_;
};

template <class T>
std::string encoded(const T& value) {
  Encoder encoder;
  encoder.put(value);
  return std::move(encoder.bytes);
}

}  // namespace

std::string encode(const Envelope& envelope) { return encoded(envelope); }
std::string encode(const Reply& reply) { return encoded(reply); }
std::optional<Envelope> decode_envelope(std::string_view bytes) { return Decoder(bytes).whole<Envelope>(); }
std::optional<Reply> decode_reply(std::string_view bytes) { return Decoder(bytes).whole<Reply>(); }

}  // namespace rdmatop::probes
