# What `cmake --install` copies. The packages hold the same, and the libraries.
include(GNUInstallDirs)
add_custom_command(OUTPUT offsetctl.1 COMMAND offsetctl man > offsetctl.1 DEPENDS offsetctl)
add_custom_target(man ALL DEPENDS offsetctl.1)

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS offsetctl)
install(FILES ${PROJECT_BINARY_DIR}/offsetctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completions/offsetctl.bash RENAME offsetctl
        DESTINATION ${share}/bash-completion/completions)
install(FILES packaging/completions/_offsetctl DESTINATION ${share}/zsh/site-functions)
install(FILES packaging/completions/offsetctl.fish DESTINATION ${share}/fish/vendor_completions.d)
# Side by side as they are here, so that their links to each other hold.
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples manifests TYPE DOC)
