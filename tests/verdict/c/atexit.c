/* Stateless calls after the thread's own storage has been destroyed. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tilecosim.h"

static void convert_one(void) {
  const char *answer;
  assert(tilecosim_eval("", "cvt FP32 FP16 RNE 0 3f800000", &answer) == TILECOSIM_OK);
  assert(strstr(answer, "3c00"));
  assert(tilecosim_eval("isa=arm", "", &answer) == TILECOSIM_ERROR_USAGE);
  assert(strstr(tilecosim_message(), "arm"));
}

int main(void) {
  convert_one();
  return atexit(convert_one);
}
