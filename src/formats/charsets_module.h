#pragma once

// What libschuss_charsets.so offers. It holds ICU's detector, whose library would slow every start by a millisecond.

#include <cstdint>

/// The Unicode encoding that ICU finds in the bytes, or null. The name lasts as long as the process.
extern "C" const char* schuss_detect_unicode(const char* bytes, int32_t size);
