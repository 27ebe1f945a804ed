/* Records on their way out.  A thread of its own writes them, so no reader can hold us up. */
#pragma once

#include "common/stream/writer.h"
#include "pdrecord/flight/window.h"

/*
 * Open the output, or under --last try the place of its files; exits if that fails.  A later
 * failure is told at once, and what was written stays.  Borrows opt.
 */
struct queue *queue_new(const struct options *opt);

/* Once the recording is sure to begin, and after signals_catch(). */
void queue_start(struct queue *q);

/* Nothing is written until then, so that the first byte tells a script that recording has begun. */
void queue_release(struct queue *q);

/* Under --last, before the first push: records go to window, which this takes over. */
void queue_divert(struct queue *q, struct window *window);

/* Have that done to the window, after all that has been pushed. */
void queue_ask(struct queue *q, void (*action)(struct window *window));
bool queue_has_answered(struct queue *q); /* whether all that was asked is done */

/*
 * Have whole records written and flushed, without blocking.  The first kernel_size bytes hold only
 * the kernel's records and private ones.  It empties `records`, and may swap its memory.
 */
void queue_push(struct queue *q, struct pd_buffer *records, size_t kernel_size);

uint64_t queue_pushed(const struct queue *q); /* all bytes so far */
size_t queue_size(struct queue *q);	      /* the bytes that are not yet written */

bool queue_has_failed(struct queue *q); /* so that nothing more can be written */
void queue_abandon(struct queue *q);	/* queue_close() is to leave no file, and no end mark */

/* Wait until all is written, finish the stream, and free q. */
enum queue_result { QUEUE_WRITTEN, QUEUE_FAILED, QUEUE_READER_GONE } queue_close(struct queue *q);
