/* Finding and choosing OpenCL devices, and explaining why there are none. */
#include "engine/device/opencl.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16 };

typedef struct {
    cl_uint platform_count;
    int count;
    cl_device_id ids[NB_MAX_DEVICES];
    NbDeviceInfo infos[NB_MAX_DEVICES];
    int tier[NB_MAX_DEVICES];
    double rank[NB_MAX_DEVICES];
} DeviceList;

#define QUERY(device, name, target) clGetDeviceInfo(device, name, sizeof(target), &(target), NULL)

static void add_device(DeviceList *list, cl_platform_id platform, cl_device_id device) {
    cl_bool available = CL_FALSE, has_compiler = CL_FALSE, shares_memory = CL_FALSE;
    cl_device_type type = 0;
    cl_uint units = 0, megahertz = 0;
    cl_ulong memory = 0, largest = 0;
    char name[1024] = "", platform_name[1024] = "";
    QUERY(device, CL_DEVICE_AVAILABLE, available);
    QUERY(device, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
    if (!available || !has_compiler || list->count == NB_MAX_DEVICES) return;
    QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
    QUERY(device, CL_DEVICE_TYPE, type);
    QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz);
    QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    QUERY(device, CL_DEVICE_NAME, name);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);

    NbDeviceInfo *info = &list->infos[list->count];
    *info = (NbDeviceInfo){.index = list->count,
                           .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
                           .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
                           .compute_units = (int)units,
                           .memory_bytes = memory,
                           .largest_buffer_bytes = largest};
    snprintf(info->name, sizeof info->name, "%.127s", name);
    snprintf(info->platform, sizeof info->platform, "%.127s", platform_name);

    /* A card with its own memory beats an integrated GPU, which beats a CPU; then raw throughput decides. */
    int tier = list->tier[list->count] = info->is_gpu ? (shares_memory ? 1 : 2) : 0;
    list->rank[list->count] = tier * 1e12 + (double)units * megahertz;
    list->ids[list->count++] = device;
}

static void enumerate(DeviceList *list) {
    /* A driver starts in the first of these calls, and PoCL crashes if a second thread comes in meanwhile. */
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting);
    cl_platform_id platforms[MAX_PLATFORMS];
    list->count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &list->platform_count) != CL_SUCCESS) {
        list->platform_count = 0;
    }
    for (cl_uint p = 0; p < list->platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id devices[NB_MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, NB_MAX_DEVICES, devices, &count) != CL_SUCCESS) {
            continue;
        }
        for (cl_uint d = 0; d < count && d < NB_MAX_DEVICES; d++) add_device(list, platforms[p], devices[d]);
    }
    pthread_mutex_unlock(&starting);
}

static bool contains_ignoring_case(const char *text, const char *part) {
    for (size_t length = strlen(part); *text; text++) {
        if (strncasecmp(text, part, length) == 0) return true;
    }
    return false;
}

static const char *driver_advice(const DeviceList *list) {
    if (access("/dev/nvidiactl", F_OK) != 0) return NULL;
    for (int k = 0; k < list->count; k++) {
        if (contains_ignoring_case(list->infos[k].platform, "nvidia")) return NULL;
    }
    return "this machine has an NVIDIA driver that OpenCL cannot see. Register it, as root:\n"
           "    mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd\n"
           "  Without root, put that file in a folder of your own and name the folder in OCL_ICD_VENDORS;\n"
           "  or, with CUDA's OpenCL loader, export OCL_ICD_FILENAMES=libnvidia-opencl.so.1";
}

static NbStatus fail_with_advice(const DeviceList *list, NbError *error) {
    const char *advice = driver_advice(list);
    if (advice) nb_error_append(error, "\n  Also, %s", advice);
    return NB_NO_RESOURCES;
}

static NbStatus enumerate_some(DeviceList *list, NbError *error) {
    enumerate(list);
    if (list->count > 0) return NB_OK;
    if (list->platform_count == 0) {
        nb_error_set(error, "no OpenCL platform is installed. To run on the CPU, install PoCL (sudo apt "
                            "install pocl-opencl-icd); for a GPU, install its maker's OpenCL driver");
    } else {
        nb_error_set(error, "OpenCL is installed but offers no device. PoCL does this when it cannot write "
                            "its cache: set POCL_CACHE_DIR to a folder that you can write");
    }
    return fail_with_advice(list, error);
}

static bool matches(const NbDeviceInfo *device, const char *selector) {
    if (!selector || !*selector) return true;
    if (strcasecmp(selector, "gpu") == 0) return device->is_gpu;
    if (strcasecmp(selector, "cpu") == 0) return device->is_cpu;
    /* A longer number is part of a name, such as 4090. */
    size_t digits = strspn(selector, "0123456789");
    if (digits <= 2 && selector[digits] == '\0') return strtol(selector, NULL, 10) == device->index;
    return contains_ignoring_case(device->name, selector) ||
           contains_ignoring_case(device->platform, selector);
}

/* Ranks share out only devices of the same kind as the best, so that none gets a CPU while others have GPUs.
 */
static int device_in_turn(const DeviceList *list, const char *selector, int best, int turn) {
    int alike[NB_MAX_DEVICES] = {best}, count = 1;
    for (int k = 0; k < list->count; k++) {
        if (k != best && matches(&list->infos[k], selector) && list->tier[k] == list->tier[best] &&
            strcmp(list->infos[k].platform, list->infos[best].platform) == 0)
            alike[count++] = k;
    }
    return alike[turn % count];
}

NbStatus nb_device_select(const char *selector, int turn, cl_device_id *device, NbDeviceInfo *info,
                          NbError *error) {
    if (!selector) selector = getenv("NBSIM_DEVICE");
    DeviceList list;
    NB_TRY(enumerate_some(&list, error));
    int best = -1;
    for (int k = 0; k < list.count; k++) {
        if (matches(&list.infos[k], selector) && (best < 0 || list.rank[k] > list.rank[best])) best = k;
    }
    if (best < 0) {
        nb_error_set(error, "no OpenCL device matches '%s'. This machine has:", selector);
        for (int k = 0; k < list.count; k++) nb_error_append(error, "\n    %d  %s", k, list.infos[k].name);
        return fail_with_advice(&list, error);
    }
    best = device_in_turn(&list, selector, best, turn);
    *device = list.ids[best];
    *info = list.infos[best];
    return NB_OK;
}

NbStatus nbsim_find_device(const char *selector, NbDeviceInfo *device, NbError *error) {
    cl_device_id id = NULL;
    return nb_device_select(selector, 0, &id, device, error);
}

NbStatus nbsim_list_devices(NbDeviceInfo devices[NB_MAX_DEVICES], int *count, NbError *error) {
    DeviceList list;
    NB_TRY(enumerate_some(&list, error));
    memcpy(devices, list.infos, (size_t)list.count * sizeof *devices);
    *count = list.count;
    return NB_OK;
}

const char *nbsim_driver_advice(void) {
    DeviceList list;
    enumerate(&list);
    return driver_advice(&list);
}
