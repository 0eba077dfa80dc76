# Each of the page's files becomes a list of bytes for page.c to include.
foreach(name index.html page.css page.js)
  set(path ${CMAKE_CURRENT_LIST_DIR}/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${bytes}")
  file(CONFIGURE OUTPUT generated/page/${name}.inc CONTENT "${bytes}")
endforeach()
target_include_directories(offsetctl_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
