#include "driver/CommandLine.h"

#include "shoal/runtime/Spelling.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <limits>

namespace shoal::runtime {

void CommandLine::addHeading(std::string title) { flags.push_back({"", "", std::move(title), {}}); }

void CommandLine::add(std::string name, std::string valueName, std::string help, Handler handle) {
  flags.push_back({std::move(name), std::move(valueName), std::move(help), std::move(handle)});
}

void CommandLine::addSwitch(std::string name, std::string help, bool &target, bool value) {
  add(std::move(name), "", std::move(help), [&target, value](const std::string &) {
    target = value;
    return Status();
  });
}

Result<const CommandLine::Flag *> CommandLine::find(const std::string &name) const {
  std::vector<std::string> names;
  for (const Flag &flag : flags) {
    if (flag.name == name || (name == "-h" && flag.name == "--help"))
      return &flag;
    if (flag.handle)
      names.push_back(flag.name);
  }
  return makeError("unknown flag ", quote(name), suggestion(name, names), "; see --help");
}

Result<std::vector<std::string>> CommandLine::parse(std::span<const char *const> words) const {
  std::vector<std::string> others;
  for (size_t index = 0; index < words.size(); ++index) {
    std::string word = words[index];
    if (word.size() < 2 || word[0] != '-') {
      others.push_back(word);
      continue;
    }
    size_t equals = word.find('=');
    SHOAL_LET(flag, find(word.substr(0, equals)));
    bool takesValue = !flag->valueName.empty();
    std::string value;
    if (equals != std::string::npos && !takesValue)
      return makeError(flag->name, " takes no value");
    if (equals != std::string::npos)
      value = word.substr(equals + 1);
    else if (takesValue &&
             (index + 1 == words.size() || std::string_view(words[index + 1]).starts_with("--")))
      return makeError(flag->name, " needs a value: ", flag->name, " ", flag->valueName);
    else if (takesValue)
      value = words[++index];
    SHOAL_TRY(flag->handle(value).within(flag->name));
  }
  return others;
}

std::string CommandLine::help() const {
  constexpr size_t helpColumn = 28;
  std::string text;
  for (const Flag &flag : flags) {
    std::string line = flag.handle ? concat("  ", flag.name, " ", flag.valueName, "  ") : "\n";
    if (flag.handle)
      line.resize(std::max(line.size(), helpColumn), ' ');
    text += concat(line, flag.help, "\n");
  }
  return text;
}

Result<int64_t> parseInteger(const std::string &text, int64_t least, int64_t most) {
  int64_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  bool isWhole = end == text.data() + text.size() && !text.empty();
  if (isWhole && text[0] != '-' && (error != std::errc() || value > most))
    return makeError("expected at most ", most, ", not ", quote(text));
  if (!isWhole || error != std::errc() || value < least)
    return makeError("expected a whole number of at least ", least, ", not ", quote(text));
  return value;
}

Result<int64_t> parsePositive(const std::string &text) {
  return parseInteger(text, 1, int64_t{1} << 48);
}

Result<double> parseAmount(const std::string &text) {
  double value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value) ||
      value < 0)
    return makeError("expected a number that is not negative, not ", quote(text));
  return value;
}

Result<std::string> parseName(const std::string &text) {
  if (text.empty())
    return makeError("expected a name, but it is empty");
  return text;
}

std::vector<std::string> splitAt(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (char character : text) {
    if (character == separator)
      parts.emplace_back();
    else
      parts.back() += character;
  }
  return parts;
}

Result<std::map<int64_t, int64_t>> parsePairs(const std::string &text, std::string_view form) {
  std::map<int64_t, int64_t> pairs;
  for (std::string item : splitAt(text, ',')) {
    std::erase(item, ' ');
    std::vector<std::string> halves = splitAt(item, ':');
    constexpr int64_t most = std::numeric_limits<int32_t>::max();
    auto key = parseInteger(halves.front(), 0, most), value = parseInteger(halves.back(), 0, most);
    if (halves.size() != 2 || !key.ok() || !value.ok())
      return makeError("expected ", form, ", counted from 0, not ", quote(item));
    if (!pairs.emplace(*key, *value).second)
      return makeError("argument ", *key, " is named twice");
  }
  return pairs;
}

Result<std::string> parseChoice(const std::string &text, const std::vector<std::string> &choices) {
  if (std::ranges::count(choices, lowered(text)) > 0)
    return lowered(text);
  return makeError(quote(text), " is unknown", suggestion(text, choices), "; the choices are ",
                   join(choices, ", "));
}

int finishTool(std::string_view tool, const Status &status) {
  if (status.ok())
    return 0;
  std::string text = status.message();
  if (text.find(": error: ") == std::string::npos)
    text = concat(tool, ": error: ", text);
  if (!text.ends_with('\n'))
    text += '\n';
  std::fwrite(text.data(), 1, text.size(), stderr);
  return 1;
}

void say(std::string_view line) {
  std::string text = concat(line, "\n");
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

} // namespace shoal::runtime
