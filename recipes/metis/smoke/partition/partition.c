/* Halves a graph of two cliques, the odd and the even vertices, which one edge joins. */
#include <metis.h>
#include <stdio.h>

_Static_assert(sizeof(idx_t) == INDEX_BYTES, "the indices have the wrong width");
_Static_assert(sizeof(real_t) == REAL_BYTES, "the weights have the wrong width");

enum { N = 20 };

int main(void) {
  idx_t starts[N + 1] = {0}, neighbours[N * N], part[N];
  idx_t vertices = N, constraints = 1, parts = 2, arcs = 0, cut;
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++)
      if (i != j && (i % 2 == j % 2 || i + j == 1)) neighbours[arcs++] = j;
    starts[i + 1] = arcs;
  }
  if (METIS_PartGraphRecursive(&vertices, &constraints, starts, neighbours, NULL, NULL, NULL,
                               &parts, NULL, NULL, NULL, &cut, part) != METIS_OK)
    return 1;
  int second = 0;
  for (int i = 0; i < N; i++) second += part[i] == 1;
  printf("parts of %d and %d, cut %d\n", N - second, second, (int)cut);
  return 0;
}
