#include "tui/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "tui/pages/pages.hpp"

namespace rdmatop::tui {
namespace {

constexpr std::int64_t kToTheEnd = std::int64_t{1} << 40;
constexpr std::size_t kMaxFilterBytes = 100;
constexpr std::array<Duration, 9> kIntervals{100ms, 250ms, 500ms, 1s, 2s, 5s, 10s, 30s, 60s};
constexpr std::array kSpeeds{0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0};

enum class When { Always, OnTable, Live, Replay, OnPort, LiveProbes };

struct KeyPress {
  Key key;
  int direction;  ///< 1 for one of `keys`, -1 for one of `opposite_keys`.
};

struct Binding {
  std::string_view topic;
  std::vector<Key> keys, opposite_keys;
  When when;
  std::string_view help;
  void (*act)(Model&, KeyPress);
  /// Its place in the key bar, from 1; 0 for none. An empty label leaves it out too.
  int bar_rank = 0;
  std::string_view (*label)(const Model&) = nullptr;
};

bool applies(When when, const Model& model) {
  const ViewState& state = model.state();
  const bool on_probes = state.page == Page::Probes && !state.overlay;
  switch (when) {
    case When::Always: return true;
    case When::OnTable: return !state.overlay;
    case When::Live: return !model.replaying();
    case When::Replay: return model.replaying();
    case When::OnPort: return on_probes || (screen_of(state.page) == screen_of(Page::Counters) && !state.overlay);
    case When::LiveProbes: return on_probes && !model.replaying();
  }
  return false;
}

/// The nearest of `steps` past `value` that way, or `value` if there is none.
template <class T, std::size_t N>
T next_step(const std::array<T, N>& steps, T value, int direction) {
  const auto above = std::upper_bound(steps.begin(), steps.end(), value);
  const auto not_below = std::lower_bound(steps.begin(), steps.end(), value);
  if (direction > 0) return above == steps.end() ? value : *above;
  return not_below == steps.begin() ? value : *(not_below - 1);
}

void turn_page(Model& model, KeyPress press) {
  const ViewState& state = model.state();
  model.move(press.direction *
             static_cast<std::int64_t>((state.overlay ? state.overlay->viewport : state.viewport()).rows));
}

void step_screen(Model& model, KeyPress press) {
  model.go_to(kScreens[(screen_of(model.state().page) + kScreens.size() + press.direction) % kScreens.size()].page);
}

void toggle_help(Model& model, KeyPress /*press*/) {
  std::optional<Overlay>& overlay = model.state().overlay;
  overlay = overlay && overlay->title == "Help" ? std::nullopt : std::optional(Overlay{"Help", key_help()});
}

bool replay_ended(const Model& model) { return model.replaying() && model.input().frame.replay->at_end(); }

void toggle_pause(Model& model, KeyPress /*press*/) {
  constexpr Seek kToTheStart{Seek::Unit::Tenths, -10};
  if (replay_ended(model)) model.state().actions.seeks.push_back(kToTheStart);
  model.set_paused(!replay_ended(model) && !model.state().paused);
}

template <Seek::Unit unit, int amount, bool pauses>
void seek(Model& model, KeyPress press) {
  if (pauses) model.set_paused(true);
  model.state().actions.seeks.push_back({unit, amount * press.direction});
}

void start_probe(Model& model, KeyPress /*press*/) {
  const Subject& port = model.state().port;
  if (!port.port) return;
  model.set_paused(false);
  model.state().actions.probe = ProbeRequest{port.device, port.port};
}

/// In the order of Page.
constexpr std::array<std::string_view, kPageCount> kOpenLabels{"port",    "meaning", "",        "QPs",     "QPs",
                                                               "details", "",        "details", "details", "details"};
constexpr std::array<std::string_view, kPageCount> kOtherPageLabels{
    "", "settings", "counters", "by job", "by process", "SRQs", "QPs", "not checked", "findings", ""};

std::string_view back_label(const Model& model) {
  const ViewState& state = model.state();
  return state.overlay ? "close" : !state.cursor().filter.empty() ? "clear" : state.came_from ? "back" : "";
}

std::string_view pause_label(const Model& model) {
  return replay_ended(model) ? "again" : model.state().paused ? "resume" : "pause";
}

using M = const Model&;

// clang-format off
const std::vector<Binding>& bindings() {
  using namespace key;
  static const std::vector<Binding> table{
    {"Move", {kDown, 'j'}, {kUp, 'k'}, When::Always, "Previous or next row",
     [](Model& m, KeyPress p) { m.move(p.direction); }},
    {"Move", {kPageDown, control('f')}, {kPageUp, control('b')}, When::Always, "A page up or down", turn_page},
    {"Move", {kEnd, 'G'}, {kHome, 'g'}, When::Always, "First or last row",
     [](Model& m, KeyPress p) { m.move(p.direction * kToTheEnd); }},
    {"Move", {kTab, kRight, 'l'}, {kBackTab, kLeft, 'h'}, When::Always, "Previous or next screen", step_screen},
    {"Move", {'1', '2', '3', '4', '5', '6'}, {}, When::Always, "That screen",
     [](Model& m, KeyPress p) { m.go_to(kScreens[p.key - '1'].page); }},
    {"Move", {'v'}, {}, When::OnTable, "Other page: settings, jobs, SRQs, not checked",
     [](Model& m, KeyPress) { m.show_other_page(); },
     6, [](M m) { return kOtherPageLabels[static_cast<std::size_t>(m.state().page)]; }},
    {"Move", {kEnter}, {}, When::OnTable, "Open the row: a port, a process's QPs, details",
     [](Model& m, KeyPress) { m.open_selected(); },
     5, [](M m) { return m.selected() ? kOpenLabels[static_cast<std::size_t>(m.state().page)] : ""; }},
    {"Move", {'d'}, {}, When::OnTable, "The row's details in full", [](Model& m, KeyPress) { m.show_details(); }},
    {"Move", {kEscape, kBackspace}, {}, When::Always, "Close, clear the filter, or go back",
     [](Model& m, KeyPress) { m.back(); }, 3, back_label},
    {"Move", {'J'}, {'K'}, When::OnPort, "Previous or next port, on Port and Probes",
     [](Model& m, KeyPress p) { m.step_port(p.direction); }, 9, [](M) -> std::string_view { return "port"; }},

    {"Arrange", {'/'}, {}, When::OnTable, "Keep the rows that hold every word typed",
     [](Model& m, KeyPress) { m.state().typing_filter = true; }, 10, [](M) -> std::string_view { return "filter"; }},
    {"Arrange", {'>', 's'}, {'<'}, When::OnTable, "Sort by the previous or next column",
     [](Model& m, KeyPress p) { m.step_sort(p.direction); }, 11, [](M) -> std::string_view { return "sort"; }},
    {"Arrange", {'S', 'I'}, {}, When::OnTable, "Reverse the order", [](Model& m, KeyPress) { m.reverse_sort(); }},
    {"Arrange", {'b'}, {}, When::Always, "Bits or bytes", [](Model& m, KeyPress) { m.state().bytes = !m.state().bytes; },
     16, [](M m) -> std::string_view { return m.state().bytes ? "bits" : "bytes"; }},
    {"Arrange", {' ', 'p'}, {}, When::Always, "Pause or resume", toggle_pause, 7, pause_label},

    {"Live", {'+', '='}, {'-'}, When::Live, "Shorter or longer interval",
     [](Model& m, KeyPress p) { m.state().interval = next_step(kIntervals, m.state().interval, p.direction); },
     15, [](M) -> std::string_view { return "interval"; }},
    {"Live", {'w'}, {}, When::Live, "Write the last minutes to a recording",
     [](Model& m, KeyPress) { m.state().actions.save = true; }, 12, [](M) -> std::string_view { return "save"; }},
    {"Live", {'r'}, {}, When::LiveProbes, "Probe the port, on Probes", start_probe,
     4, [](M) -> std::string_view { return "run"; }},

    {"Replay", {'n'}, {'N'}, When::Replay, "Previous or next finding", seek<Seek::Unit::Findings, 1, true>,
     8, [](M) -> std::string_view { return "finding"; }},
    {"Replay", {'.'}, {','}, When::Replay, "One sample back or on", seek<Seek::Unit::Samples, 1, true>,
     13, [](M) -> std::string_view { return "step"; }},
    {"Replay", {']'}, {'['}, When::Replay, "Ten seconds back or on", seek<Seek::Unit::Seconds, 10, false>,
     9, [](M) -> std::string_view { return "seek"; }},
    {"Replay", {'}'}, {'{'}, When::Replay, "A tenth of the recording back or on", seek<Seek::Unit::Tenths, 1, false>},
    {"Replay", {'+', '='}, {'-'}, When::Replay, "Slower or faster",
     [](Model& m, KeyPress p) { m.state().speed = next_step(kSpeeds, m.state().speed, p.direction); },
     14, [](M) -> std::string_view { return "speed"; }},

    {"Always", {'?', kF1}, {}, When::Always, "This help", toggle_help, 1, [](M) -> std::string_view { return "help"; }},
    {"Always", {'q'}, {}, When::Always, "Quit", [](Model& m, KeyPress) { m.state().quit = true; },
     2, [](M) -> std::string_view { return "quit"; }},
  };
  return table;
}
// clang-format on

std::string key_name(Key pressed) {
  // From key::kUp on.
  constexpr auto kNamed = names("↑", "↓", "←", "→", "PgUp", "PgDn", "Home", "End", "Shift-Tab", "F1");
  if (pressed >= key::kUp) return std::string(kNamed[pressed - key::kUp]);
  switch (pressed) {
    case key::kTab: return "Tab";
    case key::kEnter: return "Enter";
    case key::kEscape: return "Esc";
    case key::kBackspace: return "Backspace";
    case ' ': return "Space";
    default: return pressed < ' ' ? fmt::format("^{:c}", '@' + pressed) : std::string(1, static_cast<char>(pressed));
  }
}

/// Opposites stand together: "↑/↓", "k/j", "[]".
std::vector<std::string> key_names(const Binding& binding) {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < binding.keys.size(); ++i) {
    const std::string name = key_name(binding.keys[i]);
    // A slash between two signs would look like a third.
    const bool is_sign = name.size() == 1 && std::ispunct(name[0]) != 0;
    const bool paired = i < binding.opposite_keys.size();
    all.push_back(paired ? key_name(binding.opposite_keys[i]) + (is_sign ? "" : "/") + name : name);
  }
  return all;
}

/// False for a key that is no part of typing.
bool type_into_filter(Model& model, Key pressed) {
  std::string filter = model.state().cursor().filter;
  if (pressed >= key::kUp) return false;
  if (pressed == key::kEnter || pressed == key::kEscape) model.state().typing_filter = false;
  if (pressed == key::kEscape || pressed == key::control('u')) {
    filter.clear();
  } else if (pressed == key::kBackspace) {
    while (!filter.empty() && (filter.back() & 0xc0) == 0x80) filter.pop_back();
    if (!filter.empty()) filter.pop_back();
  } else if (pressed >= ' ' && filter.size() < kMaxFilterBytes) {
    append_utf8(filter, pressed);
  }
  if (filter != model.state().cursor().filter) model.set_filter(std::move(filter));
  return true;
}

}  // namespace

void press(Model& model, Key pressed) {
  if (pressed == key::kRedraw) return;
  model.state().notice.reset();
  if (model.state().typing_filter && type_into_filter(model, pressed)) return;
  model.state().typing_filter = false;
  const auto among = [&](const std::vector<Key>& keys) { return std::count(keys.begin(), keys.end(), pressed) > 0; };
  for (const Binding& binding : bindings()) {
    if (!(among(binding.keys) || among(binding.opposite_keys)) || !applies(binding.when, model)) continue;
    binding.act(model, {pressed, among(binding.keys) ? 1 : -1});
    return;
  }
}

std::vector<KeyHint> key_hints(const Model& model) {
  if (model.state().typing_filter) return {{"Enter", "keep"}, {"Esc", "clear"}};
  std::vector<const Binding*> shown;
  for (const Binding& binding : bindings()) {
    if (binding.bar_rank > 0 && applies(binding.when, model) && !binding.label(model).empty())
      shown.push_back(&binding);
  }
  std::stable_sort(shown.begin(), shown.end(), [](auto* a, auto* b) { return a->bar_rank < b->bar_rank; });
  std::vector<KeyHint> hints;
  hints.reserve(shown.size());
  for (const Binding* binding : shown)
    hints.push_back({key_names(*binding).front(), std::string(binding->label(model))});
  return hints;
}

Document key_help() {
  Document text;
  std::string_view topic;
  for (const Binding& binding : bindings()) {
    if (binding.topic != topic) text.push_back({{}, {std::string(topic = binding.topic), Tone::Strong}});
    text.push_back(
        {{fmt::format("  {:<25}", join(key_names(binding), "  ")), Tone::Accent}, {std::string(binding.help)}});
  }
  text.push_back({{}, {"Reading the tables", Tone::Strong}});
  for (const auto& [sign, meaning] : {
           std::pair("-", "Unknown, which is not zero"),
           std::pair("~", "Estimated"),
           std::pair("STALE", "The device has stopped answering"),
           std::pair("load", "Throughput as a share of the link's rate"),
           std::pair("trend", "Recent throughput, on one scale for all ports"),
           std::pair("RETX/s", "Retransmissions a second: events, not packets"),
           std::pair("limit", "Use of the nearest limit that stops QP creation"),
       }) {
    text.push_back({{fmt::format("  {:<25}", sign), Tone::Accent}, {meaning}});
  }
  return text;
}

}  // namespace rdmatop::tui
