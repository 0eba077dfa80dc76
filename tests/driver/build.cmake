# Built with the program, so that the end-to-end tests always find it beside that.
add_executable(kafka_driver ${CMAKE_CURRENT_LIST_DIR}/kafka_driver.c)
target_link_libraries(kafka_driver PRIVATE offsetctl_core)
add_dependencies(offsetctl kafka_driver)
