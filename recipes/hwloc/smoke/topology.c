/* Reads this machine, and then counts the parts of a made-up one. */
#include <hwloc.h>
#include <stdio.h>

static int count(const char *description, hwloc_obj_type_t type) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) return -1;
  if (description && hwloc_topology_set_synthetic(topology, description)) return -1;
  if (hwloc_topology_load(topology)) return -1;
  int number = hwloc_get_nbobjs_by_type(topology, type);
  hwloc_topology_destroy(topology);
  return number;
}

int main(void) {
  const char *machine = "package:2 core:3 pu:4";
  if (count(NULL, HWLOC_OBJ_PU) < 1) return 1;
  printf("%d threads on %d cores\n", count(machine, HWLOC_OBJ_PU), count(machine, HWLOC_OBJ_CORE));
  return 0;
}
