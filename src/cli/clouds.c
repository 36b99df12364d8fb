/* nbsim neighbors, and nbsim clusters. */
#include "cli/cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Arguments *arguments;
    NbCloud points, queries;
    NbCloudSearch search;
    int periods; /* how many were given */
    NbFinder *finder;
    int64_t *ids, *labels;
    int32_t *counts;
    NbPairs pairs;
    char outcome[160];
} Job;

/* ---- Options ---- */

static int parse_radius(const char *text, double *radius) {
    char *end = NULL;
    *radius = strtod(text, &end);
    if (end != text && !*end && *radius > 0) return 0;
    return report_error(NB_BAD_INPUT, "--radius is '%s'; expected a number above 0, such as 0.5", text);
}

static int parse_periods(const char *text, Job *job) {
    for (const char *next = text; job->periods < 3;) {
        char *end = NULL;
        job->search.period[job->periods++] = strtod(next, &end);
        if (end != next && !*end && job->periods > 1) return 0;
        if (end == next || *end != ',') break;
        next = end + 1;
    }
    return report_error(NB_BAD_INPUT,
                        "--periodic is '%s'; expected the box's two or three sides, such as 10,10,5", text);
}

static int parse_method(const char *text, NbSearchMethod *method) {
    for (*method = NB_SEARCH_AUTO; nbsim_search_name(*method); (*method)++) {
        if (strcmp(text, nbsim_search_name(*method)) == 0) return 0;
    }
    return report_error(NB_BAD_INPUT, "--search is '%s'; expected auto, grid, hash or brute", text);
}

static int refuse_overwriting(const char *output, const char *input) {
    struct stat a, b;
    if (!input || stat(output, &a) != 0 || stat(input, &b) != 0 || a.st_dev != b.st_dev ||
        a.st_ino != b.st_ino)
        return 0;
    return report_error(NB_BAD_INPUT, "'%s' is an input; give --output another name", output);
}

static int read_options(Job *job) {
    const char *const *value = job->arguments->value;
    int code = parse_radius(value[OPTION_RADIUS], &job->search.radius);
    if (code == 0 && value[OPTION_PERIODIC]) code = parse_periods(value[OPTION_PERIODIC], job);
    if (code == 0 && value[OPTION_SEARCH]) code = parse_method(value[OPTION_SEARCH], &job->search.method);
    if (code == 0) code = refuse_overwriting(value[OPTION_OUTPUT_FILE], job->arguments->operands[0]);
    if (code == 0 && value[OPTION_QUERY_COLUMNS] && !value[OPTION_QUERY])
        code = report_error(NB_BAD_INPUT, "--query-columns needs --query");
    if (code == 0) code = refuse_overwriting(value[OPTION_OUTPUT_FILE], value[OPTION_QUERY]);
    if (code == 0 && !value[OPTION_OVERWRITE] && nbsim_table_would_destroy(value[OPTION_OUTPUT_FILE]))
        code = report_error(
            NB_BAD_INPUT,
            "'%s' is there, and is no result of a search; add --overwrite, or give --output another name",
            value[OPTION_OUTPUT_FILE]);
    return code;
}

/* ---- Reading ---- */

static NbStatus refuse(NbError *error, NbStatus status, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

__attribute__((format(printf, 3, 4))) static void tell(const Job *job, const char *heading,
                                                       const char *format, ...) {
    if (job->arguments->value[OPTION_QUIET]) return;
    fprintf(stderr, "%-10s ", heading);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

/* `columns` is NULL, or has names between commas. */
static NbStatus read_cloud(const Job *job, const char *path, const char *columns, NbCloud *cloud,
                           NbCloudInfo *info, NbError *error) {
    char *text = strdup(columns ? columns : "");
    const char **names = text ? calloc(strlen(text) + 1, sizeof *names) : NULL;
    NbCloudSource source = {path, names};
    for (char *name = columns && names ? text : NULL; name;) {
        names[source.column_count++] = name;
        name = strchr(name, ',');
        if (name) *name++ = '\0';
    }
    NbStatus status = names ? nbsim_cloud_load(&source, cloud, info, error)
                            : refuse(error, NB_NO_RESOURCES, "out of memory");
    free(text);
    free(names);
    if (status == NB_OK && *info->note) tell(job, "note", "%s", info->note);
    if (status == NB_OK && *info->warning) tell(job, "warning", "%s", info->warning);
    return status;
}

/* A snapshot's own period holds, unless the user gives another. */
static void settle_period(Job *job, const char *path, const NbCloudInfo *info) {
    const double *own = info->period;
    char sides[96];
    snprintf(sides, sizeof sides, job->points.dimensions == 2 ? "%.10g,%.10g" : "%.10g,%.10g,%.10g", own[0],
             own[1], own[2]);
    bool differs = false;
    for (int axis = 0; axis < 3; axis++)
        differs |= fabs(job->search.period[axis] - own[axis]) > 1e-9 * own[axis];
    if (!info->knows_period && info->is_snapshot && job->periods == 0) {
        tell(job, "warning",
             "'%s' does not carry its domain, so its period is unknown and no axis wraps; give --periodic if "
             "one should",
             path);
    } else if (info->knows_period && differs && job->periods > 0) {
        tell(job, "warning", "--periodic is used, but it contradicts '%s', whose own periods are %s", path,
             sides);
    } else if (info->knows_period && differs) {
        memcpy(job->search.period, own, sizeof job->search.period);
        tell(job, "note", "'%s' is periodic, so the search is as with --periodic %s", path, sides);
    }
}

static NbStatus read_clouds(Job *job, NbError *error) {
    const char *const *value = job->arguments->value;
    const char *path = job->arguments->operands[0], *query_path = value[OPTION_QUERY];
    job->search.points = &job->points;
    job->search.queries = query_path ? &job->queries : NULL;
    NbCloudInfo info, query_info = {0};
    NbStatus status = read_cloud(job, path, value[OPTION_COLUMNS], &job->points, &info, error);
    if (status == NB_OK && query_path)
        status = read_cloud(job, query_path, value[OPTION_QUERY_COLUMNS], &job->queries, &query_info, error);
    if (status != NB_OK) return status;
    if (job->periods > 0 && job->periods != job->points.dimensions) {
        snprintf(error->message, sizeof error->message,
                 "--periodic has %d sides, but '%s' is %dD; give one for each axis, with 0 for an open one",
                 job->periods, path, job->points.dimensions);
        return NB_BAD_INPUT;
    }
    bool by_queries = !info.is_snapshot && query_info.is_snapshot;
    settle_period(job, by_queries ? query_path : path, by_queries ? &query_info : &info);
    return NB_OK;
}

/* ---- Searching ---- */

static int64_t id_of(const NbCloud *cloud, int64_t row) {
    return cloud->ids ? cloud->ids[row] : row;
}

static NbStatus write_by_id(Job *job, const NbCloud *cloud, NbColumn values, NbError *error) {
    job->ids = calloc(cloud->count + 1, sizeof *job->ids);
    if (!job->ids) return refuse(error, NB_NO_RESOURCES, "out of memory");
    for (size_t row = 0; row < cloud->count; row++) job->ids[row] = id_of(cloud, (int64_t)row);
    NbColumn columns[] = {{"id", .integers = job->ids}, values};
    return nbsim_table_write(job->arguments->value[OPTION_OUTPUT_FILE], columns, COUNT(columns), cloud->count,
                             error);
}

static NbStatus count_neighbors(Job *job, NbError *error) {
    const NbCloud *seekers = job->search.queries ? &job->queries : &job->points;
    job->counts = calloc(seekers->count + 1, sizeof *job->counts);
    if (!job->counts) return refuse(error, NB_NO_RESOURCES, "out of memory");
    uint64_t pairs = 0;
    NbStatus status = nbsim_count_neighbors(job->finder, &job->search, job->counts, &pairs, error);
    snprintf(job->outcome, sizeof job->outcome, "%s pairs", count_label(pairs).text);
    return status == NB_OK ? write_by_id(job, seekers, (NbColumn){"neighbors", .counts = job->counts}, error)
                           : status;
}

static NbStatus list_pairs(Job *job, NbError *error) {
    NbPairs *pairs = &job->pairs;
    NbStatus status = nbsim_find_pairs(job->finder, &job->search, pairs, error);
    if (status != NB_OK) return status;
    for (size_t k = 0; k < pairs->count && job->points.ids; k++) {
        if (!job->search.queries) pairs->i[k] = id_of(&job->points, pairs->i[k]);
        pairs->j[k] = id_of(&job->points, pairs->j[k]);
    }
    snprintf(job->outcome, sizeof job->outcome, "%s pairs", count_label(pairs->count).text);
    NbColumn columns[] = {
        {"i", .integers = pairs->i}, {"j", .integers = pairs->j}, {"distance", .numbers = pairs->distance}};
    return nbsim_table_write(job->arguments->value[OPTION_OUTPUT_FILE], columns, COUNT(columns), pairs->count,
                             error);
}

static NbStatus label_clusters(Job *job, NbError *error) {
    job->labels = calloc(job->points.count + 1, sizeof *job->labels);
    job->counts = calloc(job->points.count + 1, sizeof *job->counts);
    if (!job->labels || !job->counts) return refuse(error, NB_NO_RESOURCES, "out of memory");
    NbStatus status = nbsim_find_clusters(job->finder, &job->search, job->labels, error);
    if (status != NB_OK) return status;
    uint64_t clusters = 0, largest = 0;
    for (size_t row = 0; row < job->points.count; row++) {
        uint64_t size = (uint64_t)++job->counts[job->labels[row]];
        clusters += size == 1;
        if (size > largest) largest = size;
        job->labels[row] = id_of(&job->points, job->labels[row]);
    }
    snprintf(job->outcome, sizeof job->outcome, "%s clusters, the largest of %s", count_label(clusters).text,
             count_label(largest).text);
    return write_by_id(job, &job->points, (NbColumn){"cluster", .integers = job->labels}, error);
}

static void print_outcome(const Job *job) {
    fprintf(stderr, "%s points in %dD", count_label(job->points.count).text, job->points.dimensions);
    if (job->search.queries) fprintf(stderr, " and %s queries", count_label(job->queries.count).text);
    fprintf(stderr, ": %s; written to %s\n", job->outcome, job->arguments->value[OPTION_OUTPUT_FILE]);
}

static int perform(const Arguments *arguments, NbStatus (*task)(Job *, NbError *)) {
    Job job = {arguments};
    int code = read_options(&job);
    if (code != 0) return code;
    NbError error;
    NbStatus status = nbsim_table_check(arguments->value[OPTION_OUTPUT_FILE], &error);
    if (status == NB_OK) status = read_clouds(&job, &error);
    if (status == NB_OK) status = nbsim_finder_create(arguments->value[OPTION_DEVICE], &job.finder, &error);
    if (status == NB_OK) status = task(&job, &error);
    if (status == NB_OK && !arguments->value[OPTION_QUIET]) print_outcome(&job);

    nbsim_finder_destroy(job.finder);
    nbsim_cloud_free(&job.points);
    nbsim_cloud_free(&job.queries);
    nbsim_pairs_free(&job.pairs);
    free(job.ids);
    free(job.labels);
    free(job.counts);
    return report_status(status, &error);
}

static int neighbors(const Arguments *arguments) {
    return perform(arguments, arguments->value[OPTION_PAIRS] ? list_pairs : count_neighbors);
}

static int clusters(const Arguments *arguments) {
    return perform(arguments, label_clusters);
}

#define POINTS_HELP                                                                                          \
    "POINTS is a snapshot, or a CSV file with the columns x,y or x,y,z, whose ids are its rows from 0.\n"    \
    "Points within a relative 1e-5 of the radius may go either way, so avoid a lattice's own spacing.\n"
#define REQUIRED (BIT(OPTION_RADIUS) | BIT(OPTION_OUTPUT_FILE))
#define SHARED                                                                                               \
    (REQUIRED | BIT(OPTION_COLUMNS) | BIT(OPTION_PERIODIC) | BIT(OPTION_SEARCH) | BIT(OPTION_DEVICE) |       \
     BIT(OPTION_OVERWRITE) | BIT(OPTION_QUIET))

const Command neighbors_command = {
    .name = "neighbors",
    .british_name = "neighbours",
    .operands = "POINTS",
    .summary = "Count or list the neighbors in a point cloud",
    .details = POINTS_HELP
    "The output has the columns id,neighbors; with --pairs, i,j,distance, sorted and with i < j.\n"
    "With --query, i is the query's row, and a point on the same spot counts.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = SHARED | BIT(OPTION_PAIRS) | BIT(OPTION_QUERY) | BIT(OPTION_QUERY_COLUMNS),
    .required = REQUIRED,
    .run = neighbors,
};

const Command clusters_command = {
    .name = "clusters",
    .operands = "POINTS",
    .summary = "Find the friends-of-friends clusters of a point cloud",
    .details = POINTS_HELP "The output has the columns id,cluster. A cluster is named by its lowest id.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = SHARED,
    .required = REQUIRED,
    .run = clusters,
};
