// A C model of a c220 unit in lock-step with tilecosim. It rounds ties away from zero where the
// instruction asks for nearest-even, and this program succeeds if tilecosim catches that.
#include <math.h>
#include <string.h>

#include "tilecosim.h"

enum { LANES = 64, SOURCE = 0x000, RESULT = 0x100, TAG = 1 };

int main(void) {
  float source[LANES];
  int32_t result[LANES];
  uint32_t bytes[LANES];
  int cosim;
  for (int lane = 0; lane < LANES; lane++) {
    source[lane] = lane * 0.25f;
    result[lane] = (int32_t)lroundf(source[lane]);
  }

  if (tilecosim_open("isa=c220 out=out", &cosim) != TILECOSIM_OK) return 2;
  memcpy(bytes, source, sizeof bytes);
  tilecosim_write_memory(cosim, SOURCE, sizeof bytes, bytes);
  tilecosim_write_reg(cosim, "X0", RESULT);
  tilecosim_write_reg(cosim, "X1", SOURCE);
  tilecosim_write_reg(cosim, "X2", 0x0100080800010001);  // one contiguous repeat

  tilecosim_step_text(cosim, TAG, 0x1000, "VCONV.f322s32.r [X0], [X1], X2, MASK", 0);
  memcpy(bytes, result, sizeof bytes);
  tilecosim_compare_bulk(cosim, TAG, TILECOSIM_STORE, 0, RESULT, sizeof bytes, bytes, NULL);
  int status = tilecosim_complete(cosim, TAG);

  int caught = status == TILECOSIM_MISMATCH && strstr(tilecosim_message(), "8 of 64") != NULL;
  tilecosim_finish(cosim);
  tilecosim_close(cosim);
  return caught ? 0 : 1;
}
