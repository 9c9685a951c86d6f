#pragma once

// Text beyond ASCII, in UTF-8. Bytes that are no UTF-8 pass through all of these as they are.

#include <string>
#include <string_view>

namespace schuss {

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// One spelling for text that looks the same: accents are composed (NFC), each kind of space is a plain one, and
/// there are no marks without width and no blanks at either end.
std::string usual_spelling(std::string_view text);
/// A quick test. If it is false, usual_spelling() would only trim the text.
bool has_other_spelling(std::string_view text);

/// The usual spelling without regard to letter case, for comparing.
std::string folded_spelling(std::string_view text);
/// Likewise, and without the spaces, underscores, hyphens and points that tools put between the words of a name.
std::string folded_name(std::string_view name);

/// Puts the letters beyond ASCII in lower case and composes their accents, and makes spaces of the punctuation beyond
/// ASCII. The text keeps its length.
void fold_letters(char* text, size_t size);

}  // namespace schuss
