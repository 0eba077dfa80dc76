# The simulation defines the edges' functions itself, so the linker leaves the real ones out.
# It has one thread and switches stacks, which ThreadSanitizer cannot follow.
if(NOT OFFSETCTL_SANITIZE STREQUAL "thread")
  file(GLOB simulation CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  add_executable(simulate ${simulation})
  target_compile_options(simulate PRIVATE ${warnings})
  target_link_libraries(simulate PRIVATE offsetctl_core)
  foreach(name oc_arena_new oc_arena_free oc_arena_adopt oc_manifests_load oc_http_new
               pthread_mutex_lock)
    target_link_options(simulate PRIVATE LINKER:--wrap=${name})
  endforeach()
  add_test(NAME simulation COMMAND simulate 2000)
endif()
