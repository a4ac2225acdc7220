/* Prints the mean seconds of Open MPI's collectives. The arguments are sizes and repeat counts. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum Kind { AllReduce, AllGather, ReduceScatter };

static void run(enum Kind kind, float *whole, float *piece, int count, int ranks) {
  MPI_Comm world = MPI_COMM_WORLD;
  if (kind == AllReduce)
    MPI_Allreduce(MPI_IN_PLACE, whole, count, MPI_FLOAT, MPI_SUM, world);
  else if (kind == AllGather)
    MPI_Allgather(piece, count / ranks, MPI_FLOAT, whole, count / ranks, MPI_FLOAT, world);
  else
    MPI_Reduce_scatter_block(whole, piece, count / ranks, MPI_FLOAT, MPI_SUM, world);
}

int main(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int at = 1; at + 1 < argc; at += 2) {
    int count = (int)strtol(argv[at], NULL, 10) / 4, repeats = (int)strtol(argv[at + 1], NULL, 10);
    float *whole = malloc(count * sizeof(float)), *piece = malloc(count * sizeof(float));
    for (int index = 0; index < count; ++index)
      whole[index] = piece[index] = 1e-30F * (float)rank;
    for (enum Kind kind = AllReduce; kind <= ReduceScatter; ++kind) {
      run(kind, whole, piece, count, ranks);
      double start = MPI_Wtime();
      for (int repeat = 0; repeat < repeats; ++repeat)
        run(kind, whole, piece, count, ranks);
      if (rank == 0)
        printf("measured %g\n", (MPI_Wtime() - start) / repeats);
    }
    free(whole);
    free(piece);
  }
  return MPI_Finalize();
}
