/* A snapshot, as a simulator takes one: the parent fails, and then its copy passes. */
#include <assert.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tilecosim.h"

int main(void) {
  int cosim, gate[2], status;
  char byte;
  assert(tilecosim_open("isa=c220 out=out trace=yes", &cosim) == TILECOSIM_OK);
  assert(tilecosim_step_text(cosim, 1, 0, "MOV X2, #3", 0) == TILECOSIM_OK);
  assert(pipe(gate) == 0);
  if (fork() == 0) {
    close(gate[1]);
    assert(read(gate[0], &byte, 1) == 0);
    assert(tilecosim_compare_reg(cosim, 1, 2, 3, 0) == TILECOSIM_OK);
    assert(tilecosim_complete(cosim, 1) == TILECOSIM_OK);
    assert(tilecosim_finish(cosim) == TILECOSIM_OK);
    return tilecosim_close(cosim);
  }
  assert(tilecosim_compare_reg(cosim, 1, 2, 4, 0) == TILECOSIM_OK);
  assert(tilecosim_complete(cosim, 1) == TILECOSIM_MISMATCH);
  assert(tilecosim_finish(cosim) == TILECOSIM_STOPPED);
  close(gate[1]);
  assert(wait(&status) > 0 && status == 0);
  return tilecosim_close(cosim);
}
