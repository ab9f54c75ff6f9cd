/* How many digits to write JSON's reals with. With jansson's 17, 0.1 would come back as
 * 0.10000000000000001. */
#pragma once

#include <jansson.h>

/* The flag for dumping value: 15 digits, unless a number in it needs 17. */
size_t precision_for(const json_t *value);
