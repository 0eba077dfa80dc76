/* libcurl's one-time set-up, for every file of this folder. */
#pragma once

#include <curl/curl.h>

/* Safe on any thread, any number of times. */
void oc_curl_setup(void);
