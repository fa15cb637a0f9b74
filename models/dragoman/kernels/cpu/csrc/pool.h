#ifndef DRAGOMAN_POOL_H
#define DRAGOMAN_POOL_H

#include <stddef.h>

typedef void (*Task)(const void *context, int index);

/* Takes the process's workers and returns how many threads may be used, the caller included.
 * That is 1 while another caller has them. Pass the result to pool_for and pool_release. */
int pool_acquire(int threads);
void pool_release(int threads);

/* Runs task(context, i) for every i below count, and returns when all have ended. */
void pool_for(int threads, int count, Task task, const void *context);

/* Memory on a cache line's edge, which is the calling thread's own until it next asks. It is for rows
 * as long as the vocabulary: a caller runs tasks too, and its stack may have only 2 MB. */
void *pool_room(size_t bytes);

#endif
