#pragma once

#include <string>
#include <vector>

#include "tui/key.hpp"
#include "tui/model.hpp"

/// One table says what each key does. The key bar and the help are made from it.
namespace rdmatop::tui {

void press(Model& model, Key key);

struct KeyHint {
  std::string key, label;
  int rank = 0;
};

/// For the key bar: the keys that work now, the most useful first.
std::vector<KeyHint> key_hints(const Model& model);
Document key_help();

}  // namespace rdmatop::tui
