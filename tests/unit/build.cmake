# One program for each test_*.c, with the helpers of support/ to draw on.
file(GLOB support CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/support/*.c)
add_library(unit_support STATIC ${support})
target_include_directories(unit_support PUBLIC ${CMAKE_CURRENT_LIST_DIR}/support src)
target_link_libraries(unit_support PUBLIC offsetctl_core PkgConfig::cmocka ${CMAKE_DL_LIBS})

file(GLOB unit_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test_*.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Under ASan an arena shares no blocks, so this tests the arena that is released.
add_executable(test_base_shared_blocks ${CMAKE_CURRENT_LIST_DIR}/test_base.c src/base/arena.c)
target_compile_definitions(test_base_shared_blocks PRIVATE SHARE_BLOCKS=true)
target_link_libraries(test_base_shared_blocks PRIVATE unit_support)
add_test(NAME test_base_shared_blocks COMMAND test_base_shared_blocks)
