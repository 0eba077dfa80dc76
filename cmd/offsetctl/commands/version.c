/* offsetctl version, and --version. */
#include "cli.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/broker.h"
#include "offsetctl/hooks.h"
#include "offsetctl/serve.h"

static oc_exit run(oc_cli *cli) {
    const oc_property libraries[] = {{"librdkafka", oc_kafka_library_version()},
                                     {"libgit2", oc_git_library_version()},
                                     {"libyaml", oc_yaml_library_version()},
                                     {"libcurl", oc_http_library_version()},
                                     {"jansson", oc_json_library_version()},
                                     {"OpenSSL", oc_crypto_library_version()},
                                     {"libmicrohttpd", oc_server_library_version()},
                                     {"hiredis", oc_redis_library_version()},
                                     {"zlib", oc_zlib_library_version()},
                                     {"zstd", oc_zstd_library_version()},
                                     {"lz4", oc_lz4_library_version()}};
    (void)cli;
    printf("offsetctl %s\n", OC_VERSION);
    for (size_t i = 0; i < OC_COUNT(libraries); i++)
        printf("  %s %s\n", libraries[i].key, libraries[i].value);
    return OC_EXIT_OK;
}

const oc_command oc_command_version = {
    .name = "version", .summary = "show the version, and those of the libraries", .run = run};
