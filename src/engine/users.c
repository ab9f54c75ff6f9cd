/* Maps uids to names and back. */
#include "engine/users.h"

#include "base/text.h"
#include "store/changes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY_SIZE sizeof "4294967295"

static const char *key_of(uid_t uid, char key[KEY_SIZE])
{
    snprintf(key, KEY_SIZE, "%u", uid);
    return key;
}

void users_restore(struct engine *engine, uid_t uid, const char *name)
{
    char key[KEY_SIZE];

    json_object_set_new(engine->user_names, key_of(uid, key), text_to_json(name));
}

void users_remember(struct engine *engine, uid_t uid, const char *name)
{
    char key[KEY_SIZE];
    const char *known = json_string_value(json_object_get(engine->user_names, key_of(uid, key)));

    if (known && strcmp(known, name) == 0)
        return;
    users_restore(engine, uid, name);
    store_set_user(engine->parts.store, uid, name);
}

json_t *users_name(const struct engine *engine, uid_t uid)
{
    char key[KEY_SIZE];
    json_t *name = json_object_get(engine->user_names, key_of(uid, key));

    return name ? json_incref(name) : json_string(key);
}

bool users_find(const struct engine *engine, const char *name, uid_t *uid)
{
    const char *key;
    json_t *known;

    json_object_foreach(engine->user_names, key, known) {
        if (strcmp(json_string_value(known), name) == 0 || strcmp(key, name) == 0) {
            *uid = strtoul(key, NULL, 10);
            return true;
        }
    }
    return false;
}
