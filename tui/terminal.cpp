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
#include "tui/terminal_restorer.hpp"

// Its macros (erase, move, timeout) would rewrite C++ names.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace rdmatop::tui {
namespace {

/// `rich` is of the 256-colour palette, whose mid tones read on light and dark backgrounds alike.
struct ToneStyle {
  short rich, basic;
  attr_t attributes;
};

constexpr short kDefaultColour = -1;
/// In the order of Tone.
constexpr std::array<ToneStyle, 9> kToneStyles{{
    {kDefaultColour, kDefaultColour, A_NORMAL},
    {kDefaultColour, kDefaultColour, A_BOLD},
    {244, kDefaultColour, A_NORMAL},
    {32, COLOR_CYAN, A_NORMAL},
    {35, COLOR_GREEN, A_NORMAL},
    {172, COLOR_YELLOW, A_BOLD},
    {196, COLOR_RED, A_BOLD},
    {37, COLOR_CYAN, A_NORMAL},
    {134, COLOR_MAGENTA, A_NORMAL},
}};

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

/// What terminals send whatever their description says, as when TERM is wrong.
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

/// After an Esc: drops the rest of a control sequence that ncurses does not know, which would be taken for keys.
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

struct Terminal::Curses {
  TerminalStyle style;
  std::FILE* keyboard = stdin;
  SCREEN* screen = nullptr;
  std::optional<TerminalRestorer> restorer;
  Canvas shown{0, 0};

  ~Curses() {
    if (screen != nullptr) {
      ::endwin();
      ::delscreen(screen);
    }
    if (keyboard != nullptr && keyboard != stdin) std::fclose(keyboard);
  }

  bool rich() const { return style.colour && COLORS >= 256; }

  void start_colours() {
    style.colour = style.colour && ::has_colors() && ::start_color() == OK && ::use_default_colors() == OK;
    for (std::size_t tone = 1; style.colour && tone < kToneStyles.size(); ++tone) {
      ::init_pair(static_cast<short>(tone), rich() ? kToneStyles[tone].rich : kToneStyles[tone].basic, kDefaultColour);
    }
  }

  cchar_t encode(const Cell& cell) const {
    const auto tone = static_cast<short>(cell.tone);
    attr_t attributes = kToneStyles[tone].attributes | (cell.inverse ? A_REVERSE : A_NORMAL);
    if (cell.tone == Tone::Dim && !rich()) attributes |= A_DIM;
    const auto glyph = static_cast<wchar_t>(cell.glyph);
    const bool drawable = style.unicode && ::wcwidth(glyph) > 0;
    const std::array<wchar_t, 2> text{drawable ? glyph : static_cast<wchar_t>(ascii_for(cell.glyph)), 0};
    cchar_t encoded{};
    ::setcchar(&encoded, text.data(), attributes, style.colour ? tone : short{0}, nullptr);
    return encoded;
  }
};

Terminal::Terminal(std::unique_ptr<Curses> curses) : curses_(std::move(curses)) {}
Terminal::Terminal(Terminal&&) noexcept = default;
Terminal::~Terminal() = default;

Result<Terminal> Terminal::open(TerminalStyle style) {
  auto curses = std::make_unique<Curses>();
  curses->style = style;
  if (::isatty(STDIN_FILENO) != 1) curses->keyboard = std::fopen("/dev/tty", "re");
  if (curses->keyboard == nullptr) {
    return errno_error("no keyboard: /dev/tty", errno).with_hint("rdmatop snapshot prints the state once");
  }
  curses->restorer.emplace(STDOUT_FILENO);
  // A server seldom has the description of a new terminal, and those all understand xterm's codes.
  for (const char* type : {static_cast<const char*>(nullptr), "xterm-256color", "xterm"}) {
    if (curses->screen == nullptr) curses->screen = ::newterm(type, stdout, curses->keyboard);
  }
  if (curses->screen == nullptr) {
    return Error{"no terminfo description of the terminal '" + std::string(variable("TERM")) + "'",
                 "install ncurses-base, or run rdmatop snapshot"};
  }
  curses->restorer->send_on_crash(capabilities({"sgr0", "cnorm", "rmkx", "rmcup"}));
  curses->start_colours();
  ::cbreak();
  ::noecho();
  ::curs_set(0);
  ::keypad(stdscr, true);
  ::nodelay(stdscr, true);
  for (const auto& [sequence, code] : kCommonSequences) ::define_key(sequence, code);
  if (variable("ESCDELAY").empty()) ::set_escdelay(25);
  return Terminal(std::move(curses));
}

Canvas Terminal::blank() const { return {::getmaxx(stdscr), ::getmaxy(stdscr)}; }

void Terminal::show(Canvas canvas) {
  const Canvas& before = curses_->shown;
  const bool same_size = before.width() == canvas.width() && before.height() == canvas.height();
  std::vector<cchar_t> encoded;
  for (int y = 0; y < canvas.height(); ++y) {
    const std::span<const Cell> cells = canvas.row(y);
    if (same_size && std::equal(cells.begin(), cells.end(), before.row(y).begin())) continue;
    encoded.clear();
    for (const Cell& cell : cells) {
      if (cell.glyph != kWideTail || !curses_->style.unicode) encoded.push_back(curses_->encode(cell));
    }
    ::mvwadd_wchnstr(stdscr, y, 0, encoded.data(), static_cast<int>(encoded.size()));
  }
  ::wrefresh(stdscr);
  curses_->shown = std::move(canvas);
}

bool Terminal::wait(int other_fd, Duration timeout) const {
  std::array<pollfd, 2> watched{{{::fileno(curses_->keyboard), POLLIN, 0}, {other_fd, POLLIN, 0}}};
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
      curses_->shown = {0, 0};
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
