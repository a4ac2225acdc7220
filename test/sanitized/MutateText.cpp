// Changes whole words and numbers. Few changes of single bytes get past the syntax of MLIR or JSON.
#include "Fuzzing.h"

#include <array>
#include <cctype>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr std::array numbers{"0",
                             "1",
                             "2",
                             "3",
                             "-1",
                             "-2",
                             "64",
                             "2147483648",
                             "4294967296",
                             "4611686018427387904",
                             "9223372036854775807",
                             "-9223372036854775808"};

bool isDigit(unsigned char character) { return std::isdigit(character); }
bool isLetter(unsigned char character) { return std::isalpha(character) || character == '_'; }

/// Numbers, words such as `f32` and `%0`, and single other characters, the `x` of `4xf32` included.
std::vector<std::string_view> tokensOf(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (size_t start = 0, end = 1; start < text.size(); start = end++) {
    bool isTimes = text[start] == 'x' && start > 0 && isDigit(text[start - 1]);
    bool isWord = !isTimes && (isLetter(text[start]) || text[start] == '%');
    while (end < text.size() && (isWord ? isLetter(text[end]) || isDigit(text[end])
                                        : isDigit(text[start]) && isDigit(text[end])))
      ++end;
    tokens.push_back(text.substr(start, end - start));
  }
  return tokens;
}

bool areAlike(std::string_view a, std::string_view b) {
  return a != b && (a[0] == '%') == (b[0] == '%') && isLetter(a[0]) == isLetter(b[0]);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<std::string_view> tokens = tokensOf(shoal::asText(data, size));
  std::vector<std::string_view> words;
  for (const std::string_view &token : tokens)
    if (token.size() > 1 || isDigit(token[0]))
      words.push_back(token);
  if (words.empty() || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);

  std::string_view old = words[random() % words.size()], fresh = numbers[random() % numbers.size()];
  for (int tries = 0; !isDigit(old[0]) && !areAlike(old, fresh) && tries < 16; ++tries)
    fresh = words[random() % words.size()];
  // A size or a type is written in several places, which must agree.
  bool everywhere = random() % 2 == 0;
  std::string changed;
  for (std::string_view token : tokens)
    changed += (everywhere ? token == old : token.data() == old.data()) ? fresh : token;
  return changed.copy(reinterpret_cast<char *>(data), maxSize);
}
