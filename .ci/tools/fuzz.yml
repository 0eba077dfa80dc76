# What only `./dev fuzz` needs: libFuzzer comes with clang.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=21.1.8
  - compiler-rt=21.1.8
  - llvm-tools=21.1.8
  - libstdcxx-devel_linux-64=15.3.0
