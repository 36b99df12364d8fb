#pragma once

/* Of the scenario, the snapshots and summary.json. A reader accepts every version up to its own. */
#define NB_FORMAT_VERSION 1
