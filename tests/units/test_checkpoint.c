#include "unit.h"

#include "base/files.h"
#include "io/snapshots/checkpoint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    double time;
    float values[5];
} Sample;

static NbStatus visit(NbState *saved, Sample *sample) {
    static const NbStateField fields[] = {
        NB_SAVED("time", Sample, time), NB_SAVED_ARRAY("values", Sample, values), {0}};
    nb_state_fields(saved, "first", fields, sample);
    nb_state_fields(saved, "second", fields, sample + 1);
    return saved->status;
}

/* For LeakSanitizer. HDF5 1.10 does not free an object header that it finds damaged. */
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libhdf5";
}
// NOLINTEND(bugprone-reserved-identifier)

/* Returns whether the file was taken, having checked that it then gave what was saved. */
static bool reads_back(const char *path, const Sample expected[2]) {
    NbState saved;
    NbError error;
    Sample read[2] = {0};
    bool damaged = false, taken = nb_checkpoint_read(path, NULL, &saved, &damaged, &error) == NB_OK;
    assert_true(taken != damaged);
    if (taken) assert_int_equal(visit(&saved, read), NB_OK);
    for (int k = 0; taken && k < 2; k++) {
        assert_true(read[k].time == expected[k].time);
        assert_memory_equal(read[k].values, expected[k].values, sizeof read[k].values);
    }
    nb_state_free(&saved);
    return taken;
}

TEST(no_changed_byte_goes_unnoticed) {
    NbError error;
    char folder[] = "/tmp/nbsim-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Sample samples[2] = {{0.5, {1, 2, 3, 4, 5}}, {0, {0}}};
    NbState saved = {0};
    assert_int_equal(visit(&saved, samples), NB_OK);
    assert_ok(nb_checkpoint_write(folder, (NbMoment){0.5, 3, 2}, &saved, NULL, &error));
    nb_state_free(&saved);

    NbPath path;
    assert_ok(nb_path_join(folder, NB_CHECKPOINT_FILE, &path, &error));
    assert_true(reads_back(path.text, samples));
    int file = open(path.text, O_RDWR), refused = 0;
    unsigned char byte = 0;
    for (off_t at = 0; pread(file, &byte, 1, at) == 1; at++) {
        unsigned char changed = byte ^ (unsigned char)(1U << at % 8);
        assert_int_equal(pwrite(file, &changed, 1, at), 1);
        refused += !reads_back(path.text, samples);
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_true(refused > 1000);
    close(file);
    unlink(path.text);
    rmdir(folder);
}

RUN_TESTS(cmocka_unit_test(no_changed_byte_goes_unnoticed))
