#include "tui/terminal.hpp"

#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "core/text.hpp"

// Its macros (erase, move, timeout) would rewrite C++ names.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace rdmatop::tui {
namespace {

struct ToneStyle {
  Tone tone;
  short rich;  ///< From the 256-colour palette, whose middle tones are readable on light and dark backgrounds.
  short basic;
  attr_t attributes = A_NORMAL;
};

constexpr short kDefaultColour = -1;
constexpr ToneStyle kToneStyles[] = {
    {Tone::Plain, kDefaultColour, kDefaultColour},
    {Tone::Strong, kDefaultColour, kDefaultColour, A_BOLD},
    {Tone::Dim, 244, kDefaultColour},
    {Tone::Accent, 32, COLOR_CYAN},
    {Tone::Good, 35, COLOR_GREEN},
    {Tone::Warning, 172, COLOR_YELLOW, A_BOLD},
    {Tone::Critical, 196, COLOR_RED, A_BOLD},
    {Tone::Transmit, 37, COLOR_CYAN},
    {Tone::Receive, 134, COLOR_MAGENTA},
};

/// ncurses does not let pair 0 be changed.
short colour_pair(Tone tone) { return static_cast<short>(static_cast<int>(tone) + 1); }

cchar_t encode(const Cell& cell, TerminalStyle style) {
  attr_t attributes = std::ranges::find(kToneStyles, cell.tone, &ToneStyle::tone)->attributes;
  if (cell.inverse) attributes |= A_REVERSE;
  if (cell.tone == Tone::Dim && !(style.colour && COLORS >= 256)) attributes |= A_DIM;
  const auto glyph = static_cast<wchar_t>(cell.glyph);
  const bool drawable = style.unicode && ::wcwidth(glyph) > 0;
  const std::array<wchar_t, 2> text{drawable ? glyph : static_cast<wchar_t>(ascii_for(cell.glyph)), 0};
  cchar_t encoded{};
  ::setcchar(&encoded, text.data(), attributes, style.colour ? colour_pair(cell.tone) : short{0}, nullptr);
  return encoded;
}

constexpr std::array<std::pair<wint_t, Key>, 12> kFunctionKeys{{
    {KEY_UP, key::kUp},
    {KEY_DOWN, key::kDown},
    {KEY_LEFT, key::kLeft},
    {KEY_RIGHT, key::kRight},
    {KEY_PPAGE, key::kPageUp},
    {KEY_NPAGE, key::kPageDown},
    {KEY_HOME, key::kHome},
    {KEY_END, key::kEnd},
    {KEY_BTAB, key::kBackTab},
    {KEY_F(1), key::kF1},
    {KEY_ENTER, key::kEnter},
    {KEY_BACKSPACE, key::kBackspace},
}};

/// Common key codes, for when TERM is wrong.
constexpr std::array<std::pair<const char*, int>, 8> kCommonSequences{{
    {"\x1b[A", KEY_UP},
    {"\x1b[B", KEY_DOWN},
    {"\x1b[C", KEY_RIGHT},
    {"\x1b[D", KEY_LEFT},
    {"\x1b[H", KEY_HOME},
    {"\x1b[F", KEY_END},
    {"\x1b[1~", KEY_HOME},
    {"\x1b[4~", KEY_END},
}};

/// After an Esc: drops the rest of a control sequence that ncurses does not know, so that it is not read as keys.
bool skip_control_sequence() {
  int next = ::wgetch(stdscr);
  if (next != '[') {
    if (next != ERR) ::ungetch(next);
    return false;
  }
  do {
    next = ::wgetch(stdscr);
  } while (next >= ' ' && next < '@');
  return true;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_names_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!variable(name).empty()) return contains(to_lower(variable(name)), "utf");
  }
  return false;
}

std::string capabilities(std::initializer_list<const char*> names) {
  std::string codes;
  for (const char* name : names) {
    if (const char* code = ::tigetstr(name)) codes += code;
  }
  return codes;
}

}  // namespace

bool stdout_is_screen() { return ::isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb"; }

TerminalStyle detect_terminal_style() {
  // ssh passes on the name of a locale that a compute node often lacks.
  if (std::setlocale(LC_CTYPE, "") == nullptr && locale_names_utf8()) std::setlocale(LC_CTYPE, "C.UTF-8");
  const bool has_block_glyphs = variable("TERM") != "linux" && !variable("TERM").starts_with("vt");
  return {.unicode = has_block_glyphs && std::string_view(::nl_langinfo(CODESET)) == "UTF-8",
          .colour = variable("NO_COLOR").empty()};
}

Terminal::~Terminal() {
  if (stdscr != nullptr) ::endwin();
  if (keyboard_ != nullptr && keyboard_ != stdin) std::fclose(keyboard_);
}

Status Terminal::open() {
  if (::isatty(STDIN_FILENO) != 1) keyboard_ = std::fopen("/dev/tty", "re");
  if (keyboard_ == nullptr) {
    return errno_error("cannot read keys from /dev/tty", errno).with_hint("rdmatop snapshot prints the state once");
  }
  // A server often lacks the terminfo entry of a new terminal, and new terminals understand xterm's codes.
  const auto start = [this](const char* type) { return ::newterm(type, stdout, keyboard_) != nullptr; };
  if (!start(nullptr) && !start("xterm-256color") && !start("xterm")) {
    return Error{"no terminfo entry for the terminal '" + std::string(variable("TERM")) + "'",
                 "install ncurses-base, or run rdmatop snapshot"};
  }
  restorer_.send_on_crash(capabilities({"sgr0", "cnorm", "rmkx", "rmcup"}));
  style_.colour = style_.colour && ::has_colors() && ::start_color() == OK && ::use_default_colors() == OK;
  for (const ToneStyle& each : kToneStyles) {
    if (style_.colour) ::init_pair(colour_pair(each.tone), COLORS >= 256 ? each.rich : each.basic, kDefaultColour);
  }
  ::cbreak();
  ::noecho();
  ::curs_set(0);
  ::keypad(stdscr, true);
  ::nodelay(stdscr, true);
  for (const auto& [sequence, code] : kCommonSequences) ::define_key(sequence, code);
  if (variable("ESCDELAY").empty()) ::set_escdelay(25);
  return {};
}

Canvas Terminal::blank() const { return {::getmaxx(stdscr), ::getmaxy(stdscr)}; }

void Terminal::show(Canvas canvas) {
  if (restorer_.restored()) return;  // Another thread is printing a crash report.
  const bool same_size = shown_.width() == canvas.width() && shown_.height() == canvas.height();
  std::vector<cchar_t> encoded;
  for (int y = 0; y < canvas.height(); ++y) {
    const std::span<const Cell> cells = canvas.row(y);
    if (same_size && std::equal(cells.begin(), cells.end(), shown_.row(y).begin())) continue;
    encoded.clear();
    for (const Cell& cell : cells) {
      if (cell.glyph != kWideTail || !style_.unicode) encoded.push_back(encode(cell, style_));
    }
    ::mvwadd_wchnstr(stdscr, y, 0, encoded.data(), static_cast<int>(encoded.size()));
  }
  ::wrefresh(stdscr);
  shown_ = std::move(canvas);
}

bool Terminal::wait(int other_fd, Duration timeout) const {
  std::array<pollfd, 2> watched{{{::fileno(keyboard_), POLLIN, 0}, {other_fd, POLLIN, 0}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(timeout / 1ms));
  return (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL)) == 0;
}

std::optional<Key> Terminal::read_key() {
  wint_t code = 0;
  for (int kind = 0; (kind = ::wget_wch(stdscr, &code)) != ERR;) {
    if (kind == OK && code == key::kEscape && skip_control_sequence()) continue;
    if (kind == OK && code != key::control('l')) {
      return code == '\r' ? key::kEnter : code == '\b' ? key::kBackspace : static_cast<Key>(code);
    }
    if (kind == OK || code == KEY_RESIZE) {
      shown_ = {0, 0};
      ::clearok(curscr, true);
      return key::kRedraw;
    }
    for (const auto& [curses_code, named] : kFunctionKeys) {
      if (curses_code == code) return named;
    }
  }
  return std::nullopt;
}

}  // namespace rdmatop::tui
