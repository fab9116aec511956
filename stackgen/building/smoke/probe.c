/* `probe cuda|hip|opencl` exits with 77 if it is sure that there is no such device to be had. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static int has_cuda(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (!driver) return 0;
  int (*start)(unsigned) = dlsym(driver, "cuInit");
  int (*count)(int *) = dlsym(driver, "cuDeviceGetCount");
  int devices = 0;
  return start && count && !start(0) && !count(&devices) && devices;
}

static int may_have_opencl(void) {
  enum { MOST = 16 };
  const unsigned long any_type = 0xFFFFFFFF;
  void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  if (!loader) return 1; /* the test may find one through its own RPATH */
  int (*list_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
  int (*list_devices)(void *, unsigned long, unsigned, void **, unsigned *) =
      dlsym(loader, "clGetDeviceIDs");
  void *platforms[MOST];
  unsigned count = 0, devices = 0;
  if (list_platforms(MOST, platforms, &count)) return 0;
  for (unsigned index = 0; index < count && index < MOST; index++)
    if (!list_devices(platforms[index], any_type, 0, NULL, &devices) && devices) return 1;
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  if (!strcmp(argv[1], "opencl")) return may_have_opencl() ? 0 : 77;
  /* HIP runs on NVIDIA's GPUs too, but not what its AMD back end compiled. */
  if (!strcmp(argv[1], "hip")) return access("/dev/kfd", R_OK | W_OK) ? 77 : 0;
  return has_cuda() ? 0 : 77;
}
