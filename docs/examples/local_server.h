/* For fetch_urls.c: a web server on the loopback interface, which says yes to every request. */
#ifndef LOCAL_SERVER_H
#define LOCAL_SERVER_H

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static inline void *local_server_main(void *listener)
{
    for (int fd; (fd = accept(*(int *)listener, NULL, NULL)) >= 0; close(fd)) {
        char request[1024];

        if (read(fd, request, sizeof request) > 0)
            dprintf(fd, "HTTP/1.0 200 OK\r\n\r\nhello\n");
    }
    return NULL;
}

/* It runs until the program ends. Returns 0 or a negative errno. */
static inline int local_server_start(struct sockaddr_in *address)
{
    static int listener;
    socklen_t size = sizeof *address;
    pthread_t thread;

    *address = (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)address, size) ||
        listen(listener, SOMAXCONN) || getsockname(listener, (struct sockaddr *)address, &size))
        return -errno;

    int err = pthread_create(&thread, NULL, local_server_main, &listener);
    return -(err ? err : pthread_detach(thread));
}

#endif
