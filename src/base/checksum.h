/* CRC-32, as zlib and Python's zlib.crc32 compute it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. */
typedef struct {
    uint64_t bytes, crc32;
} NbChecksum;

void nb_checksum_add(NbChecksum *sum, const void *data, size_t bytes);

/* Adds the bytes that `next` is of. */
void nb_checksum_join(NbChecksum *sum, NbChecksum next);

/* Of up to `most_bytes` from the start. What is no plain file, or cannot be read, counts as empty. */
NbChecksum nb_file_checksum(const char *path, uint64_t most_bytes);
