// Reports one wrong register write, and prints the version of glibc. With -DLOAD it opens the library
// that its argument names, as a simulator does; otherwise it is linked with it.

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <tilecosim.h>

#ifdef LOAD
#define CALL(name) ((__typeof__(&name))dlsym(library, #name))
#else
#define CALL(name) name
#endif

int main(int argc, char **argv) {
#ifdef LOAD
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
#endif
  const unsigned long long addi_zero_7_to_r2 = 0x00700115;
  int handle;
  int failed = CALL(tilecosim_open)("trace=zst", &handle) != TILECOSIM_OK;
  failed |= CALL(tilecosim_write_reg)(handle, "pc", 0x10000) != TILECOSIM_OK;
  failed |= CALL(tilecosim_step)(handle, 0, 0x10000, 0x0800, 0) != TILECOSIM_OK;  // C.BSTART.STD
  failed |= CALL(tilecosim_complete)(handle, 0) != TILECOSIM_OK;
  failed |= CALL(tilecosim_step)(handle, 0, 0x10002, addi_zero_7_to_r2, 1) != TILECOSIM_OK;
  failed |= CALL(tilecosim_compare_reg)(handle, 0, 2, 8, 0) < 0;
  failed |= CALL(tilecosim_complete)(handle, 0) <= 0;
  failed |= CALL(tilecosim_finish)(handle) <= 0;
  if (failed) fprintf(stderr, "%s\n", CALL(tilecosim_message)());
  CALL(tilecosim_close)(handle);
  printf("glibc %s\n", gnu_get_libc_version());
  return failed;
}
