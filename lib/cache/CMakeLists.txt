ptxkit_add_room(cache
  SOURCES cache.cpp disk_store.cpp entry_format.cpp locks.cpp memory_store.cpp
  USES support)
