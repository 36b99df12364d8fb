#include "base/checksum.h"

#include "base/files.h"

#include <zlib.h>

void nb_checksum_add(NbChecksum *sum, const void *data, size_t bytes) {
    if (bytes > 0) sum->crc32 = crc32_z(sum->crc32, data, bytes);
    sum->bytes += bytes;
}

void nb_checksum_join(NbChecksum *sum, NbChecksum next) {
    sum->crc32 = crc32_combine(sum->crc32, next.crc32, (z_off_t)next.bytes);
    sum->bytes += next.bytes;
}

NbChecksum nb_file_checksum(const char *path, uint64_t most_bytes) {
    NbChecksum sum = {0};
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    if (!file) return sum;
    char piece[1 << 16];
    for (size_t fresh = 1; fresh > 0 && sum.bytes < most_bytes;) {
        uint64_t left = most_bytes - sum.bytes;
        fresh = fread(piece, 1, left < sizeof piece ? left : sizeof piece, file);
        nb_checksum_add(&sum, piece, fresh);
    }
    fclose(file);
    return sum;
}
