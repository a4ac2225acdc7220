// What follows the header of a compiled program, in each version of the format.
#ifndef SHOAL_RUNTIME_IO_PROGRAMPAYLOAD_H
#define SHOAL_RUNTIME_IO_PROGRAMPAYLOAD_H

#include "shoal/runtime/Program.h"
#include "shoal/runtime/Status.h"

#include <string_view>

namespace shoal::runtime {

std::string encodeTagged(const Program &program, bool keepsLocations);
Result<Program> decodeTagged(std::string_view payload);

Result<Program> decodeVersion1(std::string_view payload);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_IO_PROGRAMPAYLOAD_H
