# Everything that ./dev needs to build, lint and test. The product itself needs only "libraries".
name: offsetctl
channels:
  - conda-forge
  - nodefaults
dependencies:
  # toolchain; the old sysroot keeps packages runnable on glibc 2.28
  - gcc=15.3.0
  - sysroot_linux-64=2.28
  - binutils=2.46.1
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  - ccache=4.14
  - patchelf=0.19.2
  # libraries
  - librdkafka=2.14.1
  - yaml=0.2.5
  - libcurl=8.23.0
  - libgit2=1.9.7
  - jansson=2.15.0
  - libmicrohttpd=1.0.10
  - openssl=3.6.5
  - libhiredis=1.3.0
  - zlib=1.3.2
  - zstd=1.5.7
  - lz4-c=1.10.0
  - cyrus-sasl=2.1.28
  # linters
  - clang-format=21.1.8
  - clang-tools=21.1.8
  - ruff=0.16.9
  - mypy=1.20.0
  - actionlint=1.7.12
  # test runners and judges
  - cmocka=2.0.1
  - python=3.12.15
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python-confluent-kafka=2.14.0
  - jsonschema=4.26.0
  - pyyaml=6.0.3
  # real servers; Kafka and RocketMQ come from Maven
  - openjdk=17.0.18
  - maven=3.9.16
  - git=2.56.0
  - openssh=10.5p1
  - gitea=1.25.5
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd=3.4.16
  - redis-server=8.8.0
  - krb5=1.22.2
  - prometheus=2.34.0
