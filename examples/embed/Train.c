/* Runs step.mlir, once it is compiled, through the C API. */
#include <shoal/shoal.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ShoalError *error) {
  if (error) {
    fprintf(stderr, "toy-train: %s\n", shoalErrorMessage(error));
    shoalErrorFree(error);
    exit(1);
  }
}

int main(int argc, char **argv) {
  ShoalProgram *program = NULL;
  ShoalRun *run = NULL;
  check(shoalProgramLoad(argc > 1 ? argv[1] : "step.shoal", &program));
  check(shoalRunCreate(program, argc > 2 ? argv[2] : "local", /*threads=*/1, 0, &run));

  float center[2] = {0, 0};
  const float points[5][2] = {{1, 10}, {2, 20}, {3, 30}, {4, 40}, {10, 100}};
  check(shoalRunSetArgument(run, 0, center, sizeof center));
  check(shoalRunSetArgument(run, 1, points, sizeof points));
  for (int step = 1; step <= 3; ++step) {
    check(shoalRunStep(run));
    check(shoalRunGetResult(run, 0, center, sizeof center));
    printf("step %d: %g %g\n", step, center[0], center[1]);
  }
  shoalRunFree(run);
  shoalProgramFree(program);
  return 0;
}
