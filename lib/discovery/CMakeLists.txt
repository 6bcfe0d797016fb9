ptxkit_add_room(discovery
  SOURCES toolkit.cpp
  PUBLIC_HEADERS toolkit.h
  USES support)
