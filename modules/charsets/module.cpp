#include <unicode/ucsdet.h>

#include <span>
#include <string_view>

#include "formats/charsets_module.h"

// ICU ranks code pages by their share of a language's common letters, which in a table of numbers and names is chance.
// It tells the forms of Unicode by their structure, and gives them 10 or 15 of 100 where it has no evidence.
const char* schuss_detect_unicode(const char* bytes, int32_t size) {
  constexpr int32_t kLeastConfidence = 25;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes, size, &status);
  int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, static_cast<size_t>(count))) {
    const char* name = ucsdet_getName(match, &status);
    if (std::string_view(name).starts_with("UTF-") && ucsdet_getConfidence(match, &status) >= kLeastConfidence)
      return name;
  }
  return nullptr;
}
