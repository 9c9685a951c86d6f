# ICU converts text and knows its letters. Only a library that is linked directly is looked for on the run path, so
# its data is named too.
target_link_libraries(schuss_library PRIVATE ICU::uc -Wl,--push-state,--no-as-needed ICU::data -Wl,--pop-state)

add_schuss_module(charsets ${PROJECT_SOURCE_DIR}/modules/charsets/module.cpp)
target_link_libraries(schuss_charsets PRIVATE ICU::i18n)
add_dependencies(schuss_library schuss_charsets)
