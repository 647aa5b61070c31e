// Two counters on two threads. One of them goes wrong at step 15000.
#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "tilecosim.h"

static void *count(void *options) {
  int cosim, status = tilecosim_open(options, &cosim), bad = strstr(options, "bad") != NULL;
  for (unsigned step = 1; step <= 20000 && status == TILECOSIM_OK; step++) {
    assert(tilecosim_step_text(cosim, 0, 4 * step, "ADD.s64 X1, X1, #1", step) == TILECOSIM_OK);
    tilecosim_compare_reg(cosim, 0, 1, step + (bad && step == 15000), 0);
    status = tilecosim_complete(cosim, 0);
  }
  assert((strstr(tilecosim_message(), "step 15000") != NULL) == bad);
  assert(tilecosim_finish(cosim) == (bad ? TILECOSIM_STOPPED : TILECOSIM_OK));
  assert(tilecosim_close(cosim) == TILECOSIM_OK);
  return NULL;
}

int main(void) {
  pthread_t good, bad;
  assert(pthread_create(&good, NULL, count, "isa=c220 out=good") == 0);
  assert(pthread_create(&bad, NULL, count, "isa=c220 out=bad") == 0);
  return pthread_join(good, NULL) | pthread_join(bad, NULL);
}
