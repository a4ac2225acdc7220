// A compiled program as one file. docs/formats.md describes it.
#ifndef SHOAL_RUNTIME_PROGRAMFILE_H
#define SHOAL_RUNTIME_PROGRAMFILE_H

#include "shoal/runtime/Program.h"
#include "shoal/runtime/Status.h"

#include <string_view>

namespace shoal::runtime {

constexpr uint32_t programFormatVersion = 2;

std::string encodeProgram(const Program &program);
/// Reads every version up to this one. Refuses a later one, a damaged file, and a program that is
/// not valid.
Result<Program> decodeProgram(std::string_view bytes);

/// Whether the path ends in .shoal, or the file begins as a compiled program does.
bool isProgramFile(const std::string &path);
Result<Program> readProgram(const std::string &path);

/// Equal for programs that do the same, wherever their source files lay.
uint64_t fingerprintOf(const Program &program);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_PROGRAMFILE_H
