/* Which drivers need no self-check: those that the tests have passed on, and those that have passed it. */
#include "engine/device/opencl.h"

#include "base/checksum.h"
#include "base/embedded.h"
#include "base/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Both are matched as prefixes. Oclgrind only simulates a device, and would take minutes. */
static const struct {
    const char *platform, *version;
    bool only_cpus;
} tested[] = {{"NVIDIA CUDA", "580."}, {"Portable Computing Language", "3.1", true}, {"Oclgrind", ""}};

NbShortText nb_gpu_driver_version(const NbGpu *gpu) {
    char version[1024] = "";
    clGetDeviceInfo(gpu->device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    NbShortText start;
    snprintf(start.text, sizeof start.text, "%.95s", version);
    return start;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_tested(const NbGpu *gpu) {
    for (size_t k = 0; k < NB_COUNT(tested); k++) {
        if (starts_with(gpu->info.platform, tested[k].platform) &&
            starts_with(nb_gpu_driver_version(gpu).text, tested[k].version) &&
            (gpu->info.is_cpu || !tested[k].only_cpus))
            return true;
    }
    return false;
}

/* A passed check is recorded as an empty file, whose name depends on everything that affects the compiled
 * code. */
static bool find_note(const NbGpu *gpu, NbPath *path) {
    NbText subject = {0};
    nb_text_add(&subject, "%s\n%s\n%s\n%u\n", gpu->info.platform, gpu->info.name,
                nb_gpu_driver_version(gpu).text, gpu->tuning.lent_runs);
    nb_add_tuning_macros(&subject, &gpu->tuning);
    for (const NbEmbeddedFile *file = nb_kernel_files; file->name; file++)
        nb_text_add(&subject, "%s", file->text);
    NbChecksum sum = {0};
    bool described = !subject.failed;
    nb_checksum_add(&sum, subject.data, subject.length);
    nb_text_free(&subject);

    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_cache = cache && *cache;
    if (!described || (!has_cache && !home)) return false;
    return snprintf(path->text, sizeof path->text, "%s%s/nbsim/passed_%08" PRIx64, has_cache ? cache : home,
                    has_cache ? "" : "/.cache", sum.crc32) < (int)sizeof path->text;
}

bool nb_driver_is_known(const NbGpu *gpu) {
    NbPath note;
    return is_tested(gpu) || (find_note(gpu, &note) && nb_is_plain_file(note.text));
}

bool nb_gpu_is_trusted(const NbGpu *gpu) {
    return gpu->trusted;
}

void nb_gpu_trust(NbGpu *gpu) {
    gpu->trusted = true;
    NbPath note;
    NbError ignored;
    if (!find_note(gpu, &note) ||
        nb_make_folders(nb_path_folder(note.text).text, &(int){0}, &ignored) != NB_OK)
        return;
    FILE *file = fopen(note.text, "w");
    if (file) fclose(file);
}
