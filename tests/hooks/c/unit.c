// A unit bench in C: one call a result, a tag with lanes, a tile operation, and pulled stimulus.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tilecosim.h"

#define EXPECT(call, wanted)                                                  \
  do {                                                                        \
    if ((call) != (wanted)) {                                                 \
      fprintf(stderr, "line %d: %s\n", __LINE__, tilecosim_message());        \
      exit(1);                                                                \
    }                                                                         \
  } while (0)
#define OK(call) EXPECT(call, TILECOSIM_OK)

int main(void) {
  const unsigned long long cycle = 7;
  const uint32_t row[2] = {0x3fc00000, 0x40200000}, four = 0x40800000;  // 1.5 and 2.5
  unsigned operation, from, to, mode, saturate, pulled = 0;
  unsigned long long a, b, c, result, flags;
  int cosim;

  OK(tilecosim_open("out=good", &cosim));
  OK(tilecosim_check_lane(cosim, TILECOSIM_CVT, TILECOSIM_FP32, TILECOSIM_FP16, TILECOSIM_RNE, 0,
                          0x3f801000, 0, 0, 0x3c00, 0, TILECOSIM_NX, 0, cycle));

  OK(tilecosim_issue_lane(cosim, 1, TILECOSIM_FMA, TILECOSIM_S8, TILECOSIM_DEFAULT_TYPE,
                          TILECOSIM_DEFAULT_ROUNDING, 1, 100, 2, 3, cycle));
  OK(tilecosim_issue_question(cosim, 1, "dot S8 S32 1 2 3", cycle));
  OK(tilecosim_answer_lane(cosim, 1, 1, 7, 0, TILECOSIM_NO_FLAGS, 0));
  OK(tilecosim_answer_lane(cosim, 1, 0, 127, 0, 0, 0));
  OK(tilecosim_complete(cosim, 1));

  OK(tilecosim_issue_tile(cosim, 1, "TROWSUM", TILECOSIM_DEFAULT_TYPE, TILECOSIM_DEFAULT_ROUNDING, 0,
                          cycle));
  OK(tilecosim_operand(cosim, 1, 0, TILECOSIM_FP32, 1, 2, sizeof row, row));
  OK(tilecosim_compare_bulk(cosim, 1, TILECOSIM_TILE, 0, 0, sizeof four, &four, NULL));
  OK(tilecosim_complete(cosim, 1));

  OK(tilecosim_start_vectors(cosim, "ops=cvt:U4X2:E5M2,lt:S4X2 roundings=RUP sat=no"));
  while (tilecosim_next_vector(cosim, &operation, &from, &to, &mode, &saturate, &a, &b, &c, &result,
                               &flags) == TILECOSIM_OK) {
    EXPECT((int)operation, pulled++ < 16 ? TILECOSIM_CVT : TILECOSIM_LT);
    OK(tilecosim_check_lane(cosim, operation, from, to, mode, saturate, a, b, c, result, 0, flags, 0,
                            cycle));
  }
  EXPECT(pulled, 16 + 256);
  OK(tilecosim_finish(cosim));
  OK(tilecosim_close(cosim));

  OK(tilecosim_open("out=bad", &cosim));
  EXPECT(tilecosim_check_lane(cosim, 19, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), TILECOSIM_ERROR_USAGE);
  EXPECT(tilecosim_issue_lane(cosim, 0, TILECOSIM_ADD, 1, 4, 0, 0, 0, 0, 0, 0), TILECOSIM_ERROR_USAGE);
  EXPECT(tilecosim_issue_lane(cosim, 0, TILECOSIM_CVT, 1, 15, 0, 0, 0, 0, 0, 0), TILECOSIM_ERROR_USAGE);
  EXPECT(tilecosim_issue_tile(cosim, 0, NULL, 31, 0, 0, 0), TILECOSIM_ERROR_USAGE);
  EXPECT(tilecosim_check_lane(cosim, TILECOSIM_MUL, TILECOSIM_FP16, TILECOSIM_FP16, TILECOSIM_RDN, 0,
                              0, 0x3c00, 0, 0x8000, 0, 0, 0, cycle),
         TILECOSIM_MISMATCH);
  EXPECT(strstr(tilecosim_message(), "sign of zero") != NULL, 1);
  EXPECT(tilecosim_finish(cosim), TILECOSIM_STOPPED);
  OK(tilecosim_close(cosim));
  return 0;
}
