#include "run/output/publisher.h"

#include <unistd.h>

static void *publish(void *argument) {
    NbPublisher *publisher = argument;
    publisher->status = nb_publish(&publisher->partial, publisher->path.text, NULL, &publisher->error);
    if (publisher->status == NB_OK)
        publisher->status = nb_series_add(publisher->series, publisher->time, &publisher->error);
    atomic_store(&publisher->failed, publisher->status != NB_OK);
    return NULL;
}

NbStatus nb_publisher_start(NbPublisher *publisher, NbSeries *series, const NbPath *path, double time,
                            NbError *error) {
    NbPath partial;
    NB_TRY(nb_partial_path(path->text, &partial, error));
    NbStatus earlier = nb_publisher_wait(publisher, error);
    if (earlier != NB_OK) {
        unlink(partial.text);
        return earlier;
    }
    publisher->series = series;
    publisher->path = *path;
    publisher->partial = partial;
    publisher->time = time;
    publisher->running = pthread_create(&publisher->thread, NULL, publish, publisher) == 0;
    if (!publisher->running) publish(publisher);
    return NB_OK;
}

NbStatus nb_publisher_wait(NbPublisher *publisher, NbError *error) {
    if (publisher->running) pthread_join(publisher->thread, NULL);
    publisher->running = false;
    if (publisher->status != NB_OK) *error = publisher->error;
    return publisher->status;
}
