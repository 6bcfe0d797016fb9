#include <ptxkit/toolkit.h>

#include <iostream>

int main() {
  const ptxkit::Toolkit toolkit = ptxkit::Toolkit::discover().value();
  std::cout << toolkit.require("libdevice").value().path() << '\n';
}
