// Checks the code that the build embedded, and prints the artifact's PTX.
#include <ptxkit/artifact.h>

#include <iostream>
#include <string_view>

#include "fill_artifact.h"
#include "sine_cubin.h"

int main() {
  const std::string_view cubin(reinterpret_cast<const char*>(sine_cubin), sine_cubin_size);
  if (cubin.substr(0, 4) != "\177ELF" || cubin.find(".text.sine") == std::string_view::npos)
    return 1;
  const std::string_view saved(reinterpret_cast<const char*>(fill_artifact), fill_artifact_size);
  std::cout << ptxkit::Artifact::fromBytes(saved).value().ptx();
}
