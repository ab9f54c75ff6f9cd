/* Tries each real with 15 digits. */
#include "base/precision.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool fits_15_digits(json_t *value) /* NOLINT(misc-no-recursion): the depth is limited */
{
    const char *key;
    json_t *inner;
    size_t i;

    if (json_is_real(value)) {
        char text[32];

        snprintf(text, sizeof text, "%.15g", json_real_value(value));
        return strtod(text, NULL) == json_real_value(value);
    }
    json_array_foreach(value, i, inner) {
        if (!fits_15_digits(inner))
            return false;
    }
    json_object_foreach(value, key, inner) {
        if (!fits_15_digits(inner))
            return false;
    }
    return true;
}

size_t precision_for(const json_t *value)
{
    /* jansson's iterators take no const. */
    return JSON_REAL_PRECISION(fits_15_digits((json_t *)value) ? 15 : 17);
}
