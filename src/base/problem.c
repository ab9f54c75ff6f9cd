/* Fills in problems. */
#include "base/problem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...)
{
    va_list args;

    problem->kind = kind;
    problem->field[0] = '\0';
    va_start(args, format);
    vsnprintf(problem->message, sizeof problem->message, format, args);
    va_end(args);
    return -EINVAL;
}

int problem_field(struct problem *problem, const char *field, const char *format, ...)
{
    va_list args;

    problem->kind = PROBLEM_PARAMS;
    snprintf(problem->field, sizeof problem->field, "%s", field);
    va_start(args, format);
    vsnprintf(problem->message, sizeof problem->message, format, args);
    va_end(args);
    return -EINVAL;
}

int problem_prefix(struct problem *problem, const char *format, ...)
{
    char message[sizeof problem->message];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    size_t length = strlen(message);

    snprintf(message + length, sizeof message - length, "%s", problem->message);
    memcpy(problem->message, message, sizeof message);
    return -EINVAL;
}
