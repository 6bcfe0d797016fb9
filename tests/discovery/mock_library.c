// Stands in for any NVIDIA library, under whatever name a test copies it to.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

static int setting(const char* name, int otherwise) {
  const char* value = getenv(name);
  return value != NULL ? (int)strtol(value, NULL, 10) : otherwise;
}

/// Whether a library that the real one would open by name is within reach.
int mockOpens(const char* name) { return dlopen(name, RTLD_NOW) != NULL; }

int nvrtcVersion(int* first, int* second) {
  *first = 12;
  *second = 7;
  return 0;
}

int cudnnGetProperty(int which, int* number) {
  *number = 9 - which;
  return 0;
}

size_t cudnnGetCudartVersion(void) { return 12020; }
size_t cutensorGetVersion(void) { return 20603; }

int cuInit(unsigned flags) { return flags == 0 ? setting("MOCK_INIT_STATUS", 0) : 1; }

int cuDriverGetVersion(int* version) {
  *version = setting("MOCK_DRIVER_CUDA", 99000);
  return setting("MOCK_VERSION_STATUS", 0);
}

int cuDeviceGetCount(int* count) {
  *count = setting("MOCK_SM", 0) != 0;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  return snprintf(name, size, "Mock %d", device) < 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capabilityMajor = 75;
  const int sm = setting("MOCK_SM", 0);
  *value = attribute == capabilityMajor ? sm / 10 : sm % 10;
  return device;
}
