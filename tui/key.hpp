#pragma once

namespace rdmatop::tui {

/// A character, or one of the constants in `key`.
using Key = char32_t;

namespace key {

inline constexpr Key kTab = U'\t';
inline constexpr Key kEnter = U'\n';
inline constexpr Key kEscape = 0x1b;
inline constexpr Key kBackspace = 0x7f;

// Past the end of Unicode.
inline constexpr Key kUp = 0x110000;
inline constexpr Key kDown = kUp + 1;
inline constexpr Key kLeft = kUp + 2;
inline constexpr Key kRight = kUp + 3;
inline constexpr Key kPageUp = kUp + 4;
inline constexpr Key kPageDown = kUp + 5;
inline constexpr Key kHome = kUp + 6;
inline constexpr Key kEnd = kUp + 7;
inline constexpr Key kBackTab = kUp + 8;
inline constexpr Key kF1 = kUp + 9;
/// The screen must be redrawn: the terminal has another size, or Ctrl-L was pressed.
inline constexpr Key kRedraw = kUp + 10;

constexpr Key control(char letter) { return static_cast<Key>(letter & 0x1f); }

}  // namespace key
}  // namespace rdmatop::tui
