/* Halves a graph of two cliques, the odd and the even vertices, which one edge joins. */
#include <stdint.h>
#include <stdio.h>
#ifdef WITH_MPI
#include <mpi.h>
#include <ptscotch.h>
#else
#include <scotch.h>
#endif

_Static_assert(sizeof(SCOTCH_Num) == INDEX_BYTES, "the indices have the wrong width");

enum { N = 20 };
static SCOTCH_Num starts[N + 1], neighbours[N * N], part[N];

static int are_joined(int i, int j) { return i != j && (i % 2 == j % 2 || i + j == 1); }

/* Lists the neighbours of `count` vertices from `first` on, and returns how many there are. */
static SCOTCH_Num list_neighbours(int first, int count) {
  SCOTCH_Num arcs = 0;
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < N; j++)
      if (are_joined(first + i, j)) neighbours[arcs++] = j;
    starts[i + 1] = arcs;
  }
  return arcs;
}

static void report(void) {
  int second = 0, cut = 0;
  for (int i = 0; i < N; i++) {
    second += part[i] == 1;
    for (int j = 0; j < i; j++) cut += are_joined(i, j) && part[i] != part[j];
  }
  printf("parts of %d and %d, cut %d\n", N - second, second, cut);
}

int main(void) {
  SCOTCH_Strat strategy;
  SCOTCH_stratInit(&strategy);
#ifdef WITH_MPI
  int threads, rank, ranks;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int count = N / ranks, bytes = count * sizeof(SCOTCH_Num);
  SCOTCH_Num arcs = list_neighbours(rank * count, count), own[N];
  SCOTCH_Dgraph graph;
  if (SCOTCH_dgraphInit(&graph, MPI_COMM_WORLD) ||
      SCOTCH_dgraphBuild(&graph, 0, count, count, starts, NULL, NULL, NULL, arcs, arcs, neighbours,
                         NULL, NULL) ||
      SCOTCH_dgraphPart(&graph, 2, &strategy, own))
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Gather(own, bytes, MPI_BYTE, part, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%d ranks, ", ranks);
    report();
  }
  SCOTCH_dgraphExit(&graph);
  MPI_Finalize();
#else
  SCOTCH_Num arcs = list_neighbours(0, N);
  SCOTCH_Graph graph;
  if (SCOTCH_graphInit(&graph) ||
      SCOTCH_graphBuild(&graph, 0, N, starts, NULL, NULL, NULL, arcs, neighbours, NULL) ||
      SCOTCH_graphPart(&graph, 2, &strategy, part))
    return 1;
  report();
#endif
  return 0;
}
