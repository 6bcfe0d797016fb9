#include "ptxkit/toolkit.h"
