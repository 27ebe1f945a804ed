/* From the rings to the queue: what is kept, what is dropped, and the account of it. */
#pragma once

#include "pdrecord/step/step.h"

/* Set the parts that it borrows.  Under --stat, nothing is written. */
struct pipeline *pipeline_new(struct capture borrowed, struct queue *queue);

/* Describe the target's tasks, which the kernel is by now reporting the changes of. */
void pipeline_describe(struct pipeline *p);

/* Empty the rings.  Gives the latest time for the next pass, by pd_clock_now(). */
uint64_t pipeline_pass(struct pipeline *p);

void pipeline_flush(struct pipeline *p); /* all that has happened so far goes to the queue */
void pipeline_note_enabling(struct pipeline *p); /* after events have been switched on or off */

/* Push all that has been taken.  No later record will need one of those. */
void pipeline_end_segment(struct pipeline *p);

bool pipeline_has_no_tasks(const struct pipeline *p); /* of those that are kept from whole CPUs */

/* Once the counters are disabled: the last pass, and all losses.  Frees p. */
void pipeline_finish(struct pipeline *p);
