/* Opening a Kafka cluster, and questions about it as a whole. */
#include "kafka.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <sasl/sasl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "offsetctl/base/clock.h"
#include "settings.h"

/* A handle without a group crashes when a group call is answered NOT_COORDINATOR, so this is a
 * consumer. It never subscribes, so the group never comes to exist. */
static const oc_property admin_fixed[] = {
    {"group.id", "offsetctl"}, {"enable.auto.commit", "false"}, {NULL, NULL}};
static const oc_kafka_role admin_role = {.type = RD_KAFKA_CONSUMER, .fixed = admin_fixed};

static int identify(oc_cluster_info *out, oc_broker *broker, oc_arena *arena, oc_error *err) {
    oc_kafka_client *admin = oc_kafka_admin(broker);
    *out = (oc_cluster_info){0};
    if (oc_kafka_greet(admin, err) < 0)
        return -1;
    char *id = rd_kafka_clusterid(admin->handle, 0);
    out->id = oc_text_copy(arena, id);
    rd_kafka_mem_free(admin->handle, id);
    return 0;
}

static bool is_brokers_own(const char *topic) {
    return oc_text_equal(topic, OC_KAFKA_OFFSETS_TOPIC) ||
           oc_text_equal(topic, "__transaction_state") ||
           oc_text_equal(topic, "__share_group_state");
}

static int list_topics(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err) {
    /* The call below blocks, and would not say why a cluster is out of reach. */
    oc_cluster_info info;
    if (identify(&info, broker, arena, err) < 0)
        return -1;
    oc_kafka_client *admin = oc_kafka_admin(broker);
    if (oc_kafka_connect(admin, err) < 0)
        return -1;
    const rd_kafka_metadata_t *metadata = NULL;
    int wait = (int)OC_MIN(admin->cluster->timeout, OC_HOUR);
    rd_kafka_resp_err_t error = rd_kafka_metadata(admin->handle, 1, NULL, &metadata, wait);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "cannot list the topics at %s: %s",
                       admin->cluster->servers, oc_kafka_error_text(error));
    *out = (oc_texts){0};
    for (int i = 0; i < metadata->topic_cnt; i++)
        if (!is_brokers_own(metadata->topics[i].topic))
            OC_PUSH(arena, *out, oc_text_copy(arena, metadata->topics[i].topic));
    rd_kafka_metadata_destroy(metadata);
    oc_texts_sort_unique(out);
    return 0;
}

static void close_kafka(oc_broker *broker) {
    oc_kafka *kafka = (oc_kafka *)broker;
    oc_kafka_release(&kafka->admin);
    oc_kafka_release(&kafka->peeker);
    oc_wire_close_all(&kafka->wire);
    oc_kafka_forget_listing(kafka);
    oc_arena_free(kafka->recent.arena);
    oc_arena_free(kafka->arena);
}

static const oc_broker_ops broker_ops = {
    .identify = identify,
    .list_groups = oc_kafka_list_groups,
    .list_topics = list_topics,
    .read_groups = oc_kafka_read_groups,
    .read_topics = oc_kafka_read_topics,
    .find_times = oc_kafka_find_times,
    .write_offsets = oc_kafka_write_offsets,
    .close = close_kafka,
};

static const oc_record_ops record_ops = {
    .peek = oc_kafka_peek,
    .open_reader = oc_kafka_open_reader,
    .open_sender = oc_kafka_open_sender,
};

/* Cyrus SASL loads SCRAM and Kerberos from a folder that is fixed when it is built. In the tarball,
 * which may be unpacked anywhere, they lie beside the library. */
static void find_sasl_plugins(void) {
    static char folder[PATH_MAX];
    Dl_info library;
    if (getenv("SASL_PATH") != NULL || dladdr(sasl_errstring(SASL_OK, NULL, NULL), &library) == 0)
        return;
    int len = (int)(basename(library.dli_fname) - library.dli_fname);
    snprintf(folder, sizeof folder, "%.*ssasl2", len, library.dli_fname);
    if (access(folder, X_OK) == 0)
        sasl_set_path(SASL_PATH_TYPE_PLUGIN, folder);
}

int oc_kafka_open(oc_broker **out, const oc_cluster_config *config, oc_duration timeout,
                  oc_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_sasl_plugins);
    *out = NULL;
    oc_arena *arena = oc_arena_new();
    oc_kafka *kafka = OC_NEW(arena, oc_kafka);
    kafka->broker = (oc_broker){.ops = &broker_ops, .records = &record_ops};
    kafka->arena = arena;
    kafka->cluster.timeout = timeout;
    kafka->admin.cluster = kafka->peeker.cluster = &kafka->cluster;
    kafka->peeker.role = &oc_kafka_peek_role;
    kafka->admin.role = &admin_role;
    if (oc_kafka_settings(&kafka->cluster.settings, &kafka->cluster.login, &config->kafka, arena,
                          err) < 0 ||
        oc_kafka_check(&kafka->admin, err) < 0) {
        close_kafka(&kafka->broker);
        return -1;
    }
    kafka->cluster.servers = oc_properties_get(kafka->cluster.settings, "bootstrap.servers");
    kafka->wire = (oc_wire_pool){
        .arena = arena,
        .login = {.settings = kafka->cluster.settings, .beyond = &kafka->cluster.login}};
    *out = &kafka->broker;
    return 0;
}

const char *oc_kafka_library_version(void) {
    return rd_kafka_version_str();
}
