/* The host. */
#pragma once

/* In bytes: all that this process may have, by the machine's size and the limit of its job or container. It
 * is not what is free, so that a refusal repeats. Infinite if it is not known. */
double nb_machine_memory(void);
