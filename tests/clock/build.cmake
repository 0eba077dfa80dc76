# Built with the program, so that the end-to-end tests always find it beside that.
add_library(stepped_clock MODULE ${CMAKE_CURRENT_LIST_DIR}/stepped_clock.c)
target_compile_options(stepped_clock PRIVATE ${warnings} -fno-sanitize=all)
target_link_options(stepped_clock PRIVATE -fno-sanitize=all)
target_link_libraries(stepped_clock PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(offsetctl stepped_clock)
