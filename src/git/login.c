#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "remote.h"

static void add_usual_keys(oc_login *login, oc_arena *arena) {
    static const char *const names[] = {"id_ed25519", "id_ecdsa", "id_rsa"};
    const char *agent = getenv("SSH_AUTH_SOCK"), *home = getenv("HOME");
    if (agent != NULL && access(agent, F_OK) == 0)
        OC_PUSH(arena, login->keys, NULL);
    for (size_t i = 0; home != NULL && i < OC_COUNT(names); i++) {
        const char *path = oc_format(arena, "%s/.ssh/%s", home, names[i]);
        if (access(path, R_OK) == 0)
            OC_PUSH(arena, login->keys, path);
    }
}

int oc_login_prepare(oc_login *out, const oc_remote *remote, oc_arena *arena, oc_error *err) {
    const oc_remote_config *settings = remote->settings;
    const oc_remote_config *source = remote->git.source;
    bool is_inherited = oc_text_equal(settings->url, source->url) &&
                        oc_text_equal(settings->token, source->token) &&
                        oc_text_equal(settings->ssh_key_file, source->ssh_key_file);
    *out = (oc_login){.section = is_inherited ? "source" : remote->role.section,
                      .username = oc_text_copy(arena, settings->username),
                      .token = oc_text_copy(arena, settings->token),
                      .passphrase = oc_text_copy(arena, settings->ssh_key_passphrase)};
    if (remote->address.transport != OC_VIA_SSH)
        return 0;
    if (settings->ssh_key_file == NULL)
        add_usual_keys(out, arena);
    else if (access(settings->ssh_key_file, R_OK) == 0)
        OC_PUSH(arena, out->keys, oc_text_copy(arena, settings->ssh_key_file));
    else
        return oc_fail(err, remote->role.failure, "cannot read the sshKeyFile %s: %s",
                       settings->ssh_key_file, strerror(errno));
    return 0;
}

static const char *user_name(const oc_login *login, const char *url_user, const char *usual) {
    if (url_user != NULL && *url_user != '\0')
        return url_user;
    return login->username != NULL ? login->username : usual;
}

int oc_login_offer(git_credential **out, oc_login *login, const char *url_user, unsigned allowed) {
    if (allowed & GIT_CREDENTIAL_USERNAME)
        return git_credential_username_new(out, user_name(login, url_user, "git"));
    login->asked = true;
    size_t turn = login->offered++;
    if ((allowed & GIT_CREDENTIAL_SSH_KEY) && turn < login->keys.len) {
        const char *user = user_name(login, url_user, "git"), *key = login->keys.items[turn];
        return key != NULL ? git_credential_ssh_key_new(out, user, NULL, key, login->passphrase)
                           : git_credential_ssh_key_from_agent(out, user);
    }
    /* A forge's token must not go to an SSH server that also takes passwords. */
    bool is_ssh = allowed & (GIT_CREDENTIAL_SSH_KEY | GIT_CREDENTIAL_SSH_INTERACTIVE);
    if ((allowed & GIT_CREDENTIAL_USERPASS_PLAINTEXT) && !is_ssh && login->token != NULL &&
        turn == 0)
        return git_credential_userpass_plaintext_new(
            out, user_name(login, url_user, "x-access-token"), login->token);
    return GIT_EAUTH;
}

const char *oc_login_advice(oc_arena *arena, const oc_login *login, oc_transport transport) {
    if (transport != OC_VIA_SSH)
        return oc_format(arena,
                         login->token != NULL ? "check %s.auth.token and its rights"
                                              : "check the credentials, or set %s.auth.token",
                         login->section);
    if (login->keys.len == 0)
        return oc_format(arena, "there is no SSH key or agent: set %s.auth.sshKeyFile",
                         login->section);
    return oc_format(arena, "check %s.auth.sshKeyFile, its passphrase and its rights",
                     login->section);
}
