/* The C API of Shoal's runtime, which loads a compiled program and runs it. It needs no MLIR.
 *
 * A function that can fail returns NULL, or else an error that the caller must free. Tensors are
 * whole and row-major. One thread at a time may use a run. */
#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ShoalError ShoalError;
typedef struct ShoalProgram ShoalProgram;
typedef struct ShoalRun ShoalRun;

/* Lives as long as the error. */
const char *shoalErrorMessage(const ShoalError *error);
void shoalErrorFree(ShoalError *error);

/* A program holds machine code, so trust it as you would an executable. */
ShoalError *shoalProgramLoad(const char *path, ShoalProgram **program);
ShoalError *shoalProgramDecode(const void *bytes, size_t size, ShoalProgram **program);
/* Its runs stay valid. */
void shoalProgramFree(ShoalProgram *program);

/* Its pointers live as long as the program. */
typedef struct ShoalTensorInfo {
  const char *name;
  /* "bool", "i8" to "i64", "u8" to "u64", "f16", "bf16", "f32" or "f64". */
  const char *type;
  const int64_t *shape;
  size_t dimensions;
  size_t sizeBytes;
  /* For an argument that is state, the result that replaces it after each step. Otherwise -1. */
  int64_t stateResult;
} ShoalTensorInfo;

int64_t shoalProgramRanks(const ShoalProgram *program);
size_t shoalProgramArgumentCount(const ShoalProgram *program);
size_t shoalProgramResultCount(const ShoalProgram *program);
ShoalError *shoalProgramArgument(const ShoalProgram *program, size_t index, ShoalTensorInfo *info);
ShoalError *shoalProgramResult(const ShoalProgram *program, size_t index, ShoalTensorInfo *info);

/* `backend` is "local", "mpi" or "nccl", and `threads` are for each CPU rank. A time-out of 0 is
 * the default. With several processes, all make the same calls on their runs, and each process may
 * create only one. Arguments start as zeros. */
ShoalError *shoalRunCreate(const ShoalProgram *program, const char *backend, int64_t threads,
                           double timeoutSeconds, ShoalRun **run);
void shoalRunFree(ShoalRun *run);

/* Each rank copies its shard. The argument keeps the value until it is set again or, as state, is
 * replaced. */
ShoalError *shoalRunSetArgument(ShoalRun *run, size_t index, const void *data, size_t sizeBytes);
ShoalError *shoalRunStep(ShoalRun *run);
/* A result of the last step. Read it before setting any argument again. */
ShoalError *shoalRunGetResult(ShoalRun *run, size_t index, void *data, size_t sizeBytes);

/* The state and the frozen weights, as a checkpoint that any layout of the same step loads. */
ShoalError *shoalRunSave(ShoalRun *run, const char *folder);
ShoalError *shoalRunResume(ShoalRun *run, const char *folder);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* SHOAL_SHOAL_H */
