/* Records the devices that a program launches kernels on, without the program's help.
 *
 * Loaded through LD_AUDIT (see rtld-audit(7)), which sees every binding of a symbol, by the linker
 * or by dlsym. That reaches CUDA's static runtime too, which LD_PRELOAD would not. A launch that
 * succeeds appends "gpu NAME" or "cpu NAME" to the file named by STACKGEN_WITNESS.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every watched function takes integers and pointers only, 16 at most, and returns 0 for success. */
typedef uintptr_t word;
#define PARAMETERS                                                                          \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,   \
      word l, word m, word n, word o, word p
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p
typedef int (*function)(PARAMETERS);

enum kind { UNWATCHED, CUDA_LOOKUP, CUDA_LAUNCH, HIP_LAUNCH, OPENCL_LAUNCH };

static const struct {
  const char *start;
  enum kind kind;
} watched[] = {
    {"cuGetProcAddress", CUDA_LOOKUP},
    {"cuLaunchKernel", CUDA_LAUNCH},
    {"cuLaunchCooperativeKernel", CUDA_LAUNCH},
    {"cuGraphLaunch", CUDA_LAUNCH},
    {"hipLaunchKernel", HIP_LAUNCH},
    {"hipLaunchCooperativeKernel", HIP_LAUNCH},
    {"hipModuleLaunchKernel", HIP_LAUNCH},
    {"hipExtLaunchKernel", HIP_LAUNCH},
    {"hipExtModuleLaunchKernel", HIP_LAUNCH},
    {"hipGraphLaunch", HIP_LAUNCH},
    {"clEnqueueNDRangeKernel", OPENCL_LAUNCH},
    {"clEnqueueTask", OPENCL_LAUNCH},
};

#define SLOTS 48
static struct slot {
  word real;
  enum kind kind;
  const char *library;
  word reported; /* 1, or for OpenCL the device that was last reported */
} slots[SLOTS];

static word watch(const char *name, word real, const char *library);

static void *find(const struct slot *slot, const char *name) {
  void *library = dlmopen(LM_ID_BASE, slot->library, RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, name) : NULL;
}

static void report(const char *type, const char *name) {
  const char *path = getenv("STACKGEN_WITNESS");
  int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
  if (file >= 0) {
    dprintf(file, "%s %s\n", type, name);
    close(file);
  }
}

static void report_gpu(struct slot *slot, const char *current_device, const char *device_name) {
  if (slot->reported) return;
  slot->reported = 1;
  int (*current)(int *) = find(slot, current_device);
  int (*name_of)(char *, int, int) = find(slot, device_name);
  char name[256] = "";
  int device;
  if (current && name_of && !current(&device)) name_of(name, sizeof name - 1, device);
  report("gpu", name);
}

static void report_opencl(struct slot *slot, word queue) {
  enum { QUEUE_DEVICE = 0x1091, DEVICE_TYPE = 0x1000, DEVICE_NAME = 0x102B, TYPE_GPU = 1 << 2 };
  typedef int (*query)(word, unsigned, size_t, void *, size_t *);
  static query about_queue, about_device;
  if (!about_queue) about_queue = find(slot, "clGetCommandQueueInfo");
  if (!about_device) about_device = find(slot, "clGetDeviceInfo");
  word device = 0;
  uint64_t type = 0;
  char name[256] = "";
  if (!about_queue || !about_device) return;
  if (about_queue(queue, QUEUE_DEVICE, sizeof device, &device, NULL)) return;
  if (slot->reported == device) return;
  slot->reported = device;
  about_device(device, DEVICE_TYPE, sizeof type, &type, NULL);
  about_device(device, DEVICE_NAME, sizeof name - 1, name, NULL);
  report(type & TYPE_GPU ? "gpu" : "cpu", name);
}

static int call(struct slot *slot, PARAMETERS) {
  int status = ((function)slot->real)(ARGUMENTS);
  if (status) return status;
  if (slot->kind == CUDA_LOOKUP && *(word *)b)
    *(word *)b = watch((const char *)a, *(word *)b, slot->library);
  if (slot->kind == CUDA_LAUNCH) report_gpu(slot, "cuCtxGetDevice", "cuDeviceGetName");
  if (slot->kind == HIP_LAUNCH) report_gpu(slot, "hipGetDevice", "hipDeviceGetName");
  if (slot->kind == OPENCL_LAUNCH) report_opencl(slot, a);
  return 0;
}

/* C has no closures, so each slot has a function of its own. */
#define EIGHT(X, row) X(row, 0) X(row, 1) X(row, 2) X(row, 3) X(row, 4) X(row, 5) X(row, 6) X(row, 7)
#define EVERY_SLOT(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)
#define DEFINE(row, column) \
  static int stand_in_##row##column(PARAMETERS) { return call(&slots[row * 8 + column], ARGUMENTS); }
#define LIST(row, column) stand_in_##row##column,
EVERY_SLOT(DEFINE)
static const function stand_ins[SLOTS] = {EVERY_SLOT(LIST)};

static enum kind kind_of(const char *name) {
  for (size_t index = 0; index < sizeof watched / sizeof *watched; index++)
    if (!strncmp(name, watched[index].start, strlen(watched[index].start)))
      return watched[index].kind;
  return UNWATCHED;
}

static word watch(const char *name, word real, const char *library) {
  enum kind kind = kind_of(name);
  for (int index = 0; kind != UNWATCHED && index < SLOTS; index++) {
    struct slot *slot = &slots[index];
    if (real == (word)stand_ins[index]) break;
    if (__sync_bool_compare_and_swap(&slot->real, 0, real) || slot->real == real) {
      slot->kind = kind;
      slot->library = library;
      return (word)stand_ins[index];
    }
  }
  return real;
}

/* A function of the same name in the program itself, such as a CPU fall-back, proves nothing. */
static int is_gpu_runtime(const struct link_map *map) {
  const char *file = basename(map->l_name);
  return !strncmp(file, "libcuda.so", 10) || !strncmp(file, "libamdhip64.so", 14) ||
         !strncmp(file, "libOpenCL", 9);
}

static word dynamic_entry(const struct link_map *map, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag) {
  word address = dynamic_entry(map, tag);
  return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

/* Code that was built with -fno-plt calls through addresses that the linker fills in without
 * telling an auditor. They are replaced here, once it has done so. */
static void watch_direct_calls(const struct link_map *map) {
  const Elf64_Rela *relocations = dynamic_table(map, DT_RELA);
  const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
  const char *names = dynamic_table(map, DT_STRTAB);
  size_t count = relocations ? dynamic_entry(map, DT_RELASZ) / sizeof *relocations : 0;
  for (const Elf64_Rela *each = relocations; each < relocations + count; each++) {
    const char *name = names + symbols[ELF64_R_SYM(each->r_info)].st_name;
    word *place = (word *)(map->l_addr + each->r_offset), page = sysconf(_SC_PAGESIZE);
    struct link_map *definer;
    Dl_info info;
    if (!*name || kind_of(name) == UNWATCHED) continue;
    if (!dladdr1((void *)*place, &info, (void **)&definer, RTLD_DL_LINKMAP)) continue;
    if (!is_gpu_runtime(definer)) continue;
    if (!mprotect((void *)((word)place & -page), page, PROT_READ | PROT_WRITE))
      *place = watch(name, *place, definer->l_name);
  }
}

static const struct link_map *program;
static int has_new_objects;

static void watch_new_objects(void) {
  if (!__sync_bool_compare_and_swap(&has_new_objects, 1, 0)) return;
  for (const struct link_map *map = program; map; map = map->l_next)
    if (!is_gpu_runtime(map)) watch_direct_calls(map);
}

void la_preinit(uintptr_t *cookie) {
  has_new_objects = 1;
  watch_new_objects();
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie) {
  *cookie = (uintptr_t)map;
  if (!program && namespace == LM_ID_BASE) program = map;
  has_new_objects = 1;
  return is_gpu_runtime(map) ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user, uintptr_t *definer,
                       unsigned *flags, const char *name) {
  const struct link_map *map = (const struct link_map *)*definer;
  if (*flags & LA_SYMB_DLSYM) watch_new_objects(); /* A library from dlopen is ready by now. */
  return is_gpu_runtime(map) ? watch(name, symbol->st_value, map->l_name) : symbol->st_value;
}
