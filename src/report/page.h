#pragma once

#include <string_view>

namespace schuss {

/// The report with its styles and scripts, on both sides of its data. page/embed.cmake writes these.
std::string_view page_before_data();
std::string_view page_after_data();

}  // namespace schuss
