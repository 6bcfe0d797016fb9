/* An NVRTC that misbehaves as its source says: "crash", "exit", "hang" or "grow". For any other
 * source it makes PTX that holds the ID of the process. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char ptx[128];

int nvrtcVersion(int* major, int* minor) {
  *major = 11;
  *minor = 0;
  return 0;
}

int nvrtcCreateProgram(const char** program, const char* source) {
  *program = source;
  return 0;
}

int nvrtcCompileProgram(const char* source) {
  enum { kChunk = 1 << 20 };
  if (strcmp(source, "crash") == 0) {
    fputs("last words\n", stderr);
    raise(SIGKILL);
  }
  if (strcmp(source, "exit") == 0) _exit(7);
  while (strcmp(source, "hang") == 0) pause();
  while (strcmp(source, "grow") == 0) memset(malloc(kChunk), 1, kChunk);
  snprintf(ptx, sizeof ptx, ".version 7.0\n.target sm_80\n// process %d\n", getpid());
  return 0;
}

int nvrtcGetPTXSize(const char* program, size_t* size) {
  *size = sizeof ptx;
  return 0;
}

int nvrtcGetPTX(const char* program, char* out) {
  memcpy(out, ptx, sizeof ptx);
  return 0;
}

int nvrtcDestroyProgram(void) { return 0; }
int nvrtcGetProgramLogSize(void) { return 1; }
int nvrtcGetProgramLog(void) { return 1; }
int nvrtcAddNameExpression(void) { return 1; }
int nvrtcGetLoweredName(void) { return 1; }
const char* nvrtcGetErrorString(void) { return "mock"; }
