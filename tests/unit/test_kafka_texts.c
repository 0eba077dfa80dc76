/* librdkafka's English, as version 2.14 writes it. test_kafka_connecting.py meets the real ones. */
#include <string.h>

#include "broker/kafka/library_texts.h"
#include "check.h"

static void troubles_are_told_apart(void **state) {
    static const struct {
        rd_kafka_resp_err_t error;
        const char *text;
        oc_kafka_trouble trouble;
    } cases[] = {{RD_KAFKA_RESP_ERR__AUTHENTICATION,
                  "SASL authentication error: Authentication failed: Invalid username or password",
                  OC_KAFKA_LOGIN_REFUSED},
                 {RD_KAFKA_RESP_ERR__AUTHENTICATION,
                  "SASL authentication error: SaslAuthenticateRequest failed: Local: Broker "
                  "transport failure",
                  OC_KAFKA_CONNECTION_FAILED},
                 {RD_KAFKA_RESP_ERR__AUTHENTICATION,
                  "SASL authentication error: Cannot change principals during re-authentication",
                  OC_KAFKA_CONNECTION_FAILED},
                 {RD_KAFKA_RESP_ERR__TRANSPORT,
                  "Connect to ipv6#[::1]:9092 failed: Connection refused", OC_KAFKA_NOT_CONNECTED},
                 {RD_KAFKA_RESP_ERR__SSL, "SSL handshake failed", OC_KAFKA_CONNECTION_FAILED}};
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_int_equal(oc_kafka_trouble_of(cases[i].error, cases[i].text), cases[i].trouble);
}

static void only_what_matters_is_kept(void **state) {
    assert_int_equal(oc_kafka_untimed_length("Disconnected (after 3ms in state UP)"), 12);
    assert_int_equal(oc_kafka_untimed_length("Disconnected"), 12);
    assert_non_null(
        strstr(oc_kafka_hint_for("Disconnected: SSL connection closed by peer"), "PLAINTEXT"));
    assert_string_equal(oc_kafka_hint_for("Connection refused"), "");
    assert_string_equal(
        oc_kafka_refused_protocol("GroupId a(b) is not a consumer group (connect).", test_arena),
        "connect");
    assert_string_equal(oc_kafka_error_text(RD_KAFKA_RESP_ERR_NOT_COORDINATOR), "Not coordinator");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(troubles_are_told_apart),
                                       TEST(only_what_matters_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
