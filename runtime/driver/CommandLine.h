// Flags, their help text, and the kinds of value that they take.
#ifndef SHOAL_RUNTIME_DRIVER_COMMANDLINE_H
#define SHOAL_RUNTIME_DRIVER_COMMANDLINE_H

#include "shoal/runtime/Status.h"

#include <functional>
#include <map>
#include <span>
#include <vector>

namespace shoal::runtime {

class CommandLine {
public:
  using Handler = std::function<Status(const std::string &value)>;

  void addHeading(std::string title);
  /// `name` has its dashes. With an empty `valueName`, the flag takes no value.
  void add(std::string name, std::string valueName, std::string help, Handler handle);
  void addSwitch(std::string name, std::string help, bool &target, bool value = true);

  /// Stores what `parse`, which returns a Result, makes of the value.
  template <typename Target, typename Parser>
  void add(std::string name, std::string valueName, std::string help, Target &target,
           Parser parse) {
    add(std::move(name), std::move(valueName), std::move(help),
        [&target, parse = std::move(parse)](const std::string &text) -> Status {
          SHOAL_LET(value, parse(text));
          target = std::move(value);
          return {};
        });
  }

  /// Takes `--flag value` and `--flag=value`, and returns the words that are neither.
  Result<std::vector<std::string>> parse(std::span<const char *const> words) const;
  std::string help() const;

private:
  struct Flag {
    /// A heading has only help.
    std::string name, valueName, help;
    Handler handle;
  };

  Result<const Flag *> find(const std::string &name) const;

  std::vector<Flag> flags;
};

Result<int64_t> parseInteger(const std::string &text, int64_t least, int64_t most);
Result<int64_t> parsePositive(const std::string &text);
/// Finite, and not negative.
Result<double> parseAmount(const std::string &text);
Result<std::string> parseName(const std::string &text);
/// "3:0,4:1". `form` shows the user what a pair is.
Result<std::map<int64_t, int64_t>> parsePairs(const std::string &text, std::string_view form);
/// Ignores case, and suggests the nearest choice.
Result<std::string> parseChoice(const std::string &text, const std::vector<std::string> &choices);

std::vector<std::string> splitAt(std::string_view text, char separator);

/// Prints the error, if it is one, and returns the exit status.
int finishTool(std::string_view tool, const Status &status);
/// Writes a line to standard output at once.
void say(std::string_view line);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_DRIVER_COMMANDLINE_H
