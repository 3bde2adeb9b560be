#include "tui/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <variant>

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
  /// Its position in the key bar, from 1. It is not shown there while its label is empty.
  int bar_rank = 0;
  std::variant<std::string_view, std::string_view (*)(const Model&)> label;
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

/// The nearest of `steps` after `value` in that direction, or `value` if there is none.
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
             static_cast<std::int64_t>((state.overlay ? state.overlay->viewport : state.cursor().viewport).rows));
}

void step_screen(Model& model, KeyPress press) {
  const std::size_t screens = screens_shown(model.input());
  model.go_to(kScreens[(screen_of(model.state().page) + screens + press.direction) % screens].page);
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

std::string_view other_page_label(const Model& model) {
  const std::optional<Page> other = other_page(model.state().page);
  return other ? spec_of(*other).name : "";
}

std::string_view back_label(const Model& model) {
  const ViewState& state = model.state();
  return state.overlay ? "close" : !state.cursor().filter.empty() ? "clear" : state.came_from ? "back" : "";
}

std::string_view pause_label(const Model& model) {
  return replay_ended(model) ? "restart" : model.state().paused ? "resume" : "pause";
}

// clang-format off
const std::vector<Binding>& bindings() {
  using namespace key;
  static const std::vector<Binding> table{
    {"Move", {kDown, 'j'}, {kUp, 'k'}, When::Always, "Previous or next row",
     [](Model& m, KeyPress p) { m.move(p.direction); }},
    {"Move", {kPageDown, control('f')}, {kPageUp, control('b')}, When::Always, "Page up or down", turn_page},
    {"Move", {kEnd, 'G'}, {kHome, 'g'}, When::Always, "First or last row",
     [](Model& m, KeyPress p) { m.move(p.direction * kToTheEnd); }},
    {"Move", {kTab, kRight, 'l'}, {kBackTab, kLeft, 'h'}, When::Always, "Previous or next screen", step_screen},
    {"Move", {'1', '2', '3', '4', '5', '6', '7', '8'}, {}, When::Always, "Go to that screen",
     [](Model& m, KeyPress p) { m.go_to(kScreens[p.key - '1'].page); }},
    {"Move", {'v'}, {}, When::OnTable, "Switch to settings, jobs, SRQs or checks not run",
     [](Model& m, KeyPress) { m.show_other_page(); },
     6, other_page_label},
    {"Move", {kEnter}, {}, When::OnTable, "Open the row: a port, a process's QPs, details",
     [](Model& m, KeyPress) { m.open_selected(); },
     5, [](const Model& m) { return m.selected() ? spec_of(m.state().page).opens : ""; }},
    {"Move", {'d'}, {}, When::OnTable, "Show all details of the row", [](Model& m, KeyPress) { m.show_details(); }},
    {"Move", {kEscape, kBackspace}, {}, When::Always, "Close, clear the filter, or go back",
     [](Model& m, KeyPress) { m.back(); }, 3, back_label},
    {"Move", {'J'}, {'K'}, When::OnPort, "Previous or next port (Port and Probes screens)",
     [](Model& m, KeyPress p) { m.step_port(p.direction); }, 9, "port"},

    {"Display", {'/'}, {}, When::OnTable, "Filter: show rows that contain every word typed",
     [](Model& m, KeyPress) { m.state().typing_filter = true; }, 10, "filter"},
    {"Display", {'>', 's'}, {'<'}, When::OnTable, "Sort by the previous or next column",
     [](Model& m, KeyPress p) { m.step_sort(p.direction); }, 11, "sort"},
    {"Display", {'S', 'I'}, {}, When::OnTable, "Reverse the sort order", [](Model& m, KeyPress) { m.reverse_sort(); }},
    {"Display", {'b'}, {}, When::Always, "Show bits or bytes", [](Model& m, KeyPress) { m.state().bytes = !m.state().bytes; },
     16, [](const Model& m) -> std::string_view { return m.state().bytes ? "bits" : "bytes"; }},
    {"Display", {' ', 'p'}, {}, When::Always, "Pause or resume", toggle_pause, 7, pause_label},

    {"Live", {'+', '='}, {'-'}, When::Live, "Shorter or longer sampling interval",
     [](Model& m, KeyPress p) { m.state().interval = next_step(kIntervals, m.state().interval, p.direction); },
     15, "interval"},
    {"Live", {'w'}, {}, When::Live, "Save the last minutes as a recording",
     [](Model& m, KeyPress) { m.state().actions.save = true; }, 12, "save"},
    {"Live", {'r'}, {}, When::LiveProbes, "Probe the port (Probes screen)", start_probe, 4, "run"},

    {"Replay", {'n'}, {'N'}, When::Replay, "Previous or next finding", seek<Seek::Unit::Findings, 1, true>,
     8, "finding"},
    {"Replay", {'.'}, {','}, When::Replay, "Back or forward one sample", seek<Seek::Unit::Samples, 1, true>,
     13, "step"},
    {"Replay", {']'}, {'['}, When::Replay, "Back or forward ten seconds", seek<Seek::Unit::Seconds, 10, false>,
     9, "seek"},
    {"Replay", {'}'}, {'{'}, When::Replay, "Back or forward a tenth of the recording", seek<Seek::Unit::Tenths, 1, false>},
    {"Replay", {'+', '='}, {'-'}, When::Replay, "Play slower or faster",
     [](Model& m, KeyPress p) { m.state().speed = next_step(kSpeeds, m.state().speed, p.direction); }, 14, "speed"},

    {"General", {'?', kF1}, {}, When::Always, "This help", toggle_help, 1, "help"},
    {"General", {'q'}, {}, When::Always, "Quit", [](Model& m, KeyPress) { m.state().quit = true; }, 2, "quit"},
  };
  return table;
}
// clang-format on

std::string key_name(Key pressed) {
  using namespace key;
  static const std::map<Key, std::string> named{{kUp, "↑"},
                                                {kDown, "↓"},
                                                {kLeft, "←"},
                                                {kRight, "→"},
                                                {kPageUp, "PgUp"},
                                                {kPageDown, "PgDn"},
                                                {kHome, "Home"},
                                                {kEnd, "End"},
                                                {kF1, "F1"},
                                                {kTab, "Tab"},
                                                {kEnter, "Enter"},
                                                {kEscape, "Esc"},
                                                {' ', "Space"},
                                                {kBackTab, "Shift-Tab"},
                                                {kBackspace, "Backspace"}};
  if (named.contains(pressed)) return named.at(pressed);
  return pressed < ' ' ? fmt::format("^{:c}", '@' + pressed) : std::string(1, static_cast<char>(pressed));
}

/// Opposite keys are shown together: "↑/↓", "k/j", "[]".
std::vector<std::string> key_names(const Binding& binding) {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < binding.keys.size(); ++i) {
    const std::string name = key_name(binding.keys[i]);
    // A slash between two punctuation keys would look like a third key.
    const bool is_sign = name.size() == 1 && std::ispunct(name[0]) != 0;
    const bool paired = i < binding.opposite_keys.size();
    all.push_back(paired ? key_name(binding.opposite_keys[i]) + (is_sign ? "" : "/") + name : name);
  }
  return all;
}

/// False for a key that does not edit the filter.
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
  if (model.state().typing_filter) return {{"Enter", "apply"}, {"Esc", "clear"}};
  std::vector<KeyHint> hints;
  for (const Binding& binding : bindings()) {
    if (!applies(binding.when, model)) continue;
    const auto* fixed = std::get_if<std::string_view>(&binding.label);
    const std::string_view label = fixed != nullptr ? *fixed : std::get<1>(binding.label)(model);
    if (!label.empty()) hints.push_back({key_names(binding).front(), std::string(label), binding.bar_rank});
  }
  std::ranges::stable_sort(hints, {}, &KeyHint::rank);
  return hints;
}

Document key_help() {
  Document text;
  std::string_view topic;
  for (const Binding& binding : bindings()) {
    if (binding.topic != topic) text.push_back({{}, {std::string(binding.topic), Tone::Strong}});
    topic = binding.topic;
    text.push_back(
        {{fmt::format("  {:<25}", join(key_names(binding), "  ")), Tone::Accent}, {std::string(binding.help)}});
  }
  text.push_back({{}, {"Reading the tables", Tone::Strong}});
  for (const auto& [sign, meaning] : {
           std::pair("-", "Unknown (not zero)"),
           std::pair("~", "Estimated"),
           std::pair("STALE", "The device has stopped answering"),
           std::pair("load", "Throughput as a share of the link's rate"),
           std::pair("trend", "Recent throughput, on one scale for all ports"),
           std::pair("RETX/s", "Retransmit events a second (not packets)"),
           std::pair("limit", "Share in use of the nearest limit on creating QPs"),
       }) {
    text.push_back({{fmt::format("  {:<25}", sign), Tone::Accent}, {meaning}});
  }
  return text;
}

}  // namespace rdmatop::tui
