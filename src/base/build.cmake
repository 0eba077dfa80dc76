# Part of the C library on most systems, but a library of its own where GNU libiconv is installed.
find_library(iconv_library iconv)
if(iconv_library)
  target_link_libraries(offsetctl_core PUBLIC ${iconv_library})
endif()
